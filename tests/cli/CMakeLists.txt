find_package(Python3 COMPONENTS Interpreter)
if(NOT TARGET tactus_command OR NOT Python3_FOUND)
  tactus_leave_out("the tests of the tactus command" "they need the command, and python3")
  return()
endif()

add_executable(cli_sample sample.c)
target_link_libraries(cli_sample PRIVATE tactus_kernels tactus_trace_writer)
add_library(cli_liar MODULE liar.c)
target_include_directories(cli_liar PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(cli_liar PRIVATE ${CMAKE_DL_LIBS})

set(names usage ls bench check run trace names report)
if(TARGET tactus_sim_cupti AND TARGET tactus_nvtx_headers)
  add_executable(cli_cuda_sample cuda_sample.c)
  target_link_libraries(cli_cuda_sample PRIVATE tactus_sim_cuda tactus_cuda_headers
    tactus_nvtx_headers Threads::Threads ${CMAKE_DL_LIBS})
  list(APPEND names cuda_trace)
  target_sources(sim_test PRIVATE exact_test.c)
endif()

foreach(name IN LISTS names)
  add_test(NAME cli_${name}_test
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py")
  set_tests_properties(cli_${name}_test PROPERTIES
    TIMEOUT 240 ENVIRONMENT "TACTUS_BUILD_DIR=${PROJECT_BINARY_DIR}")
endforeach()
