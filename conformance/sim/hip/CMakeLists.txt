if(NOT TARGET tactus_hip_headers OR NOT TARGET tactus_sim_cuda)
  tactus_leave_out("the test HIP library" "it needs the headers of both HIP and CUDA")
  return()
endif()

# Each release has a folder of its own and no run path, so that LD_LIBRARY_PATH alone picks both
# the release and the libcuda.so.1 beneath it.
add_custom_target(tactus_sim_hip)
foreach(major 5 6 7)
  set(target tactus_sim_hip${major})
  add_library(${target} SHARED graph.c memory.c module.c runtime.c stream.c)
  target_compile_definitions(${target} PRIVATE SIM_HIP_MAJOR=${major})
  target_link_libraries(${target} PRIVATE tactus_sim_cuda tactus_cuda_headers tactus_hip_headers)
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME amdhip64 SOVERSION ${major}
    LIBRARY_OUTPUT_DIRECTORY "${TACTUS_SIM_DIR}/hip${major}" SKIP_BUILD_RPATH ON)
  add_dependencies(tactus_sim_hip ${target})
endforeach()
