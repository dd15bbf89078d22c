if(NOT TARGET tactus_adapter_cuda OR NOT TARGET tactus_sim_cuda)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
tactus_add_test(stream_beside_cuda SOURCES ${sources}
  LIBRARIES stream_rig tactus_sim_cuda tactus_cuda_headers Threads::Threads
  ENVIRONMENT "TACTUS_TEST_ADAPTER=$<TARGET_FILE:tactus_adapter_cuda>"
    "TACTUS_TEST_IMAGE=$<TARGET_FILE:tactus_suite_kernels_host>")
set_tests_properties(stream_beside_cuda PROPERTIES FAIL_REGULAR_EXPRESSION "sim: misuse")
add_dependencies(stream_beside_cuda tactus_adapter_cuda tactus_suite_kernels)
