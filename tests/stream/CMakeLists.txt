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
tactus_add_stream_test(hip hip)
