find_package(GTest REQUIRED)

add_library(tactus_test_harness STATIC harness.c main.c shim.cpp)
target_include_directories(tactus_test_harness PUBLIC .)
target_link_libraries(tactus_test_harness PUBLIC Threads::Threads PRIVATE GTest::gtest)

add_library(tactus_test_fixture STATIC fixture_checks.c fixture_commands.c fixture_device.c
  fixture_gate.c fixture_objects.c)
target_link_libraries(tactus_test_fixture PUBLIC tactus_kernels tactus_test_harness)
