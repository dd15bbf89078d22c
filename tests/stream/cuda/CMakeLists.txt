if(NOT TARGET tactus_adapter_cuda OR NOT TARGET tactus_sim_cuda)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(stream_cuda_test ${sources} "${PROJECT_SOURCE_DIR}/adapters/cuda/image.c")
target_include_directories(stream_cuda_test PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(stream_cuda_test PRIVATE stream_rig tactus_sim_cuda tactus_cuda_headers
  tactus_test_harness Threads::Threads)
add_dependencies(stream_cuda_test tactus_adapter_cuda tactus_suite_kernels)

add_test(NAME stream_beside_cuda COMMAND stream_cuda_test --gtest_filter=-sim_reset.*)
add_test(NAME stream_cuda_reset COMMAND stream_cuda_test --gtest_filter=sim_reset.*)
set(settings "TACTUS_TEST_ADAPTER=$<TARGET_FILE:tactus_adapter_cuda>"
  "TACTUS_TEST_IMAGE=$<TARGET_FILE:tactus_suite_kernels_host>")
set_tests_properties(stream_beside_cuda stream_cuda_reset PROPERTIES
  TIMEOUT 120 FAIL_REGULAR_EXPRESSION "sim: misuse" ENVIRONMENT "${settings}")
