# Batching, as the simulated CUDA driver sees it.
if(NOT TARGET tactus_adapter_cuda OR NOT TARGET tactus_sim_cuda)
  return()
endif()
add_executable(batch_test batch_test.c ../sim/rig.c)
target_include_directories(batch_test PRIVATE ../sim)
target_link_libraries(batch_test PRIVATE tactus_kernels tactus_sim tactus_test_harness)
add_dependencies(batch_test tactus_adapter_cuda tactus_sim_cuda)
add_test(NAME batch_test COMMAND "${PROJECT_SOURCE_DIR}/scripts/with-sim" $<TARGET_FILE:batch_test>)
set_tests_properties(batch_test PROPERTIES TIMEOUT 300
  ENVIRONMENT "TACTUS_BUILD_DIR=${PROJECT_BINARY_DIR};TACTUS_TEST_BACKEND=cuda")
