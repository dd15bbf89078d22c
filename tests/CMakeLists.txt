add_library(tactus_test_files STATIC files.c)
target_include_directories(tactus_test_files PUBLIC .)
target_link_libraries(tactus_test_files PUBLIC tactus_test_harness)

# tactus_add_test(name SOURCES file... [LIBRARIES target...] [LABELS label...]
#                 [ENVIRONMENT NAME=value...])
# Builds the program `name` from cases written with harness.h, and registers it with CTest under
# that name. Sources include the project's headers by their path from the root or loader/. The label
# `no-sanitizer` keeps a test out of the sanitizer runs.
function(tactus_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;LABELS;ENVIRONMENT")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_include_directories(${name} AFTER PRIVATE "${PROJECT_SOURCE_DIR}/loader")
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} tactus_test_files tactus_test_harness)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 120 LABELS "${arg_LABELS}" ENVIRONMENT "${arg_ENVIRONMENT}")
endfunction()

add_executable(harness_sample harness_sample.c)
target_link_libraries(harness_sample PRIVATE tactus_test_harness)
add_test(NAME harness_test
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/harness_test.sh" $<TARGET_FILE:harness_sample>)

add_subdirectory(fuzz)
add_subdirectory(sim)

tactus_add_test(selector_test SOURCES selector_test.c "${PROJECT_SOURCE_DIR}/loader/format/selector.c"
  LIBRARIES tactus_settings)
add_subdirectory(loader)
add_subdirectory(host)
add_subdirectory(stream)
add_subdirectory(batch)
add_subdirectory(hip)
add_subdirectory(level_zero)
add_subdirectory(opencl)
add_subdirectory(cli)
add_subdirectory(examples)
add_subdirectory(install)
add_subdirectory(abi)
add_subdirectory(ur)
add_subdirectory(sycl)
