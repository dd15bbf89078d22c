if(NOT TARGET tactus_hip_headers OR NOT TARGET tactus_sim_cuda)
  tactus_leave_out("the test HIP library" "it needs the headers of both HIP and CUDA")
  return()
endif()

# It has a folder of its own and no run path, so that LD_LIBRARY_PATH alone picks the libcuda.so.1
# beneath it.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tactus_sim_hip SHARED ${sources})
target_link_libraries(tactus_sim_hip PRIVATE tactus_sim_cuda tactus_cuda_headers tactus_hip_headers)
target_link_options(tactus_sim_hip PRIVATE LINKER:-Bsymbolic)
set_target_properties(tactus_sim_hip PROPERTIES OUTPUT_NAME amdhip64 SOVERSION 7
  LIBRARY_OUTPUT_DIRECTORY "${TACTUS_SIM_DIR}/hip7" SKIP_BUILD_RPATH ON)
