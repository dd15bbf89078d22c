add_library(stream_rig OBJECT rig.c)
target_include_directories(stream_rig PUBLIC "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(stream_rig PUBLIC tactus_sim tactus_test_files ${CMAKE_DL_LIBS})

add_executable(stream_test clock_test.c program_test.c submit_test.c transfer_test.c)
target_link_libraries(stream_test PRIVATE stream_rig tactus_sim_clock Threads::Threads)
add_dependencies(stream_test tactus_suite_kernels)

# Registers stream_<name>: the adapter of `backend` on its simulated driver, with NAME=value settings.
function(tactus_add_stream_test name backend)
  if(NOT TARGET tactus_adapter_${backend} OR NOT TARGET tactus_sim_${backend})
    return()
  endif()
  add_dependencies(stream_test tactus_adapter_${backend} tactus_sim_${backend})
  add_test(NAME stream_${name} COMMAND env ${ARGN} "TACTUS_BUILD_DIR=${PROJECT_BINARY_DIR}"
    "TACTUS_TEST_ADAPTER=$<TARGET_FILE:tactus_adapter_${backend}>"
    "TACTUS_TEST_IMAGE=$<TARGET_FILE:tactus_suite_kernels_host>"
    "${PROJECT_SOURCE_DIR}/scripts/with-sim" $<TARGET_FILE:stream_test>)
  set_tests_properties(stream_${name} PROPERTIES TIMEOUT 120 FAIL_REGULAR_EXPRESSION "sim: misuse")
endfunction()

tactus_add_stream_test(cuda cuda)
add_subdirectory(cuda)
foreach(major 5 6 7)
  tactus_add_stream_test(hip${major} hip TACTUS_SIM_HIP=${major})
endforeach()

if(NOT TARGET tactus_adapter_hip)
  return()
endif()
if(hipfb IN_LIST TACTUS_KERNEL_FORMATS)
  tactus_add_test(hip_metadata_test
    SOURCES hip_metadata_test.c "${PROJECT_SOURCE_DIR}/adapters/hip/metadata.c"
    LIBRARIES tactus_adapter_common
    ENVIRONMENT "TACTUS_TEST_IMAGE=${PROJECT_BINARY_DIR}/share/tactus/kernels/suite.hipfb")
  tactus_known_processors(architectures amdgcn-amd-amdhsa ${TACTUS_AMD_TARGETS})
  list(GET architectures -1 architecture)
  target_compile_definitions(hip_metadata_test PRIVATE TEST_ARCHITECTURE="${architecture}")
  add_dependencies(hip_metadata_test tactus_suite_kernels)
endif()

add_executable(hip_runtime_test hip_runtime_test.c)
target_link_libraries(hip_runtime_test PRIVATE stream_rig)
add_dependencies(hip_runtime_test tactus_adapter_hip)

# AMD's own libraries: each release that the machine has, and 6 from TACTUS_HIP6_ROOT.
set(TACTUS_HIP6_ROOT "" CACHE PATH "A prefix with AMD's lib/libamdhip64.so.6, to test loading it")
foreach(major 5 6 7)
  find_library(TACTUS_HIP${major}_LIBRARY libamdhip64.so.${major}
    HINTS "${TACTUS_HIP6_ROOT}/lib" PATHS /opt/rocm/lib)
  if(TACTUS_HIP${major}_LIBRARY)
    cmake_path(GET TACTUS_HIP${major}_LIBRARY PARENT_PATH folder)
    add_test(NAME hip_runtime_${major} COMMAND env "LD_LIBRARY_PATH=${folder}"
      TACTUS_TEST_SONAME=libamdhip64.so.${major}
      "TACTUS_TEST_ADAPTER=$<TARGET_FILE:tactus_adapter_hip>" $<TARGET_FILE:hip_runtime_test>)
    set_tests_properties(hip_runtime_${major} PROPERTIES TIMEOUT 60 LABELS no-sanitizer)
  endif()
endforeach()
if(NOT TACTUS_HIP6_LIBRARY)
  tactus_leave_out("the test on AMD's HIP 6" "no libamdhip64.so.6 in TACTUS_HIP6_ROOT")
endif()
