if(NOT TARGET tactus_sim_level_zero)
  return()
endif()
find_library(TACTUS_LEVEL_ZERO_LIBRARY NAMES ze_loader libze_loader.so.1
  DOC "The Level Zero loader, for the tests")
if(NOT TACTUS_LEVEL_ZERO_LIBRARY)
  tactus_leave_out("the Level Zero tests" "libze_loader was not found")
  return()
endif()

foreach(part exporter importer printer)
  add_library(level_zero_${part} MODULE ${part}.c)
  target_include_directories(level_zero_${part} PRIVATE "${PROJECT_SOURCE_DIR}/include")
  set_target_properties(level_zero_${part} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endforeach()

set(with_sim env "TACTUS_BUILD_DIR=${PROJECT_BINARY_DIR}" "${PROJECT_SOURCE_DIR}/scripts/with-sim")

function(tactus_add_level_zero_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} tactus_sim tactus_level_zero_headers
    "${TACTUS_LEVEL_ZERO_LIBRARY}")
  add_dependencies(${name} tactus_sim_level_zero)
  add_test(NAME ${name} COMMAND ${with_sim} $<TARGET_FILE:${name}> --gtest_filter=-large.*)
  set_tests_properties(${name} PROPERTIES TIMEOUT 120)
endfunction()

tactus_add_level_zero_test(level_zero_driver_test SOURCES driver_test.c
  LIBRARIES tactus_test_harness)

tactus_add_level_zero_test(level_zero_adapter_test
  SOURCES adapter_test.c interop_test.c lanes_test.c memory_test.c programs_test.c simulated.c
    support.c
  LIBRARIES tactus_test_fixture ${CMAKE_DL_LIBS})
target_compile_definitions(level_zero_adapter_test PRIVATE
  EXPORTER="$<TARGET_FILE:level_zero_exporter>" IMPORTER="$<TARGET_FILE:level_zero_importer>"
  PRINTER="$<TARGET_FILE:level_zero_printer>")
add_dependencies(level_zero_adapter_test tactus_adapter_level_zero level_zero_exporter
  level_zero_importer level_zero_printer)

# The driver of 2022, and a current one under validation that may be too old for its flags.
set(validated ZE_ENABLE_PARAMETER_VALIDATION=1)
set(old_driver TACTUS_SIM_LEVEL_ZERO=1.4 ${validated})
foreach(way validated old_driver)
  add_test(NAME level_zero_adapter_${way}
    COMMAND ${with_sim} env ${${way}} $<TARGET_FILE:level_zero_adapter_test> --gtest_filter=-large.*)
  set_tests_properties(level_zero_adapter_${way} PROPERTIES TIMEOUT 120)
endforeach()

# A sanitizer would write to the shadow of all those gigabytes.
foreach(way validated old_driver)
  add_test(NAME level_zero_large_${way}
    COMMAND ${with_sim} env ${${way}} $<TARGET_FILE:level_zero_adapter_test> --gtest_filter=large.*)
  set_tests_properties(level_zero_large_${way} PROPERTIES TIMEOUT 120 LABELS no-sanitizer)
endforeach()

tactus_add_cts_run(level_zero_0 SIMULATED SELECTOR level_zero:0)
tactus_add_cts_run(level_zero_1 SIMULATED SELECTOR level_zero:1 ENVIRONMENT ${old_driver})
tactus_add_cts_run(level_zero_sub_devices SIMULATED SELECTOR level_zero:0.*
  FILTER "devices.*:memory.*:launches.*:pairs.*")

# Intel's driver has a mode in which it needs no GPU, and writes its commands to a file.
set(TACTUS_INTEL_GPU_ROOT "" CACHE PATH "Intel's GPU driver, as .ci/sid.sh unpacks it, for the tests")
if(TACTUS_INTEL_GPU_ROOT AND spv IN_LIST TACTUS_KERNEL_FORMATS AND NOT TACTUS_SANITIZE MATCHES thread)
  include(TactusSid)
  add_executable(level_zero_intel_test freed_memory.c intel_test.c interop_test.c support.c)
  set_target_properties(level_zero_intel_test PROPERTIES ENABLE_EXPORTS ON)
  target_link_libraries(level_zero_intel_test PRIVATE tactus_test_fixture tactus_level_zero_headers
    "${TACTUS_LEVEL_ZERO_LIBRARY}" ${CMAKE_DL_LIBS})
  add_dependencies(level_zero_intel_test tactus_adapter_level_zero tactus_atomics_kernels)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/tactus/tests")
  foreach(program exporter importer traits doubles)
    string(TOUPPER ${program} definition)
    set(image "${PROJECT_BINARY_DIR}/share/tactus/tests/level_zero_${program}.spv")
    tactus_compile_kernels("${image}" "${CMAKE_CURRENT_SOURCE_DIR}/intel_kernels.cl" ${definition} "")
    target_sources(level_zero_intel_test PRIVATE "${image}")
  endforeach()
  tactus_sid_copy(intel_test level_zero_intel_test "${TACTUS_INTEL_GPU_ROOT}")

  # Registers the cases that `filter` picks, on a GPU of that many slices, subslices and units.
  function(tactus_add_intel_test name product size filter)
    add_test(NAME level_zero_intel_${name} COMMAND env
      "LD_LIBRARY_PATH=${TACTUS_INTEL_GPU_ROOT}/usr/lib/x86_64-linux-gnu"
      ZE_ENABLE_ALT_DRIVERS=libze_intel_gpu.so.1
      ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1
      NEO_CACHE_PERSISTENT=0 NEOReadDebugKeys=1 SetCommandStreamReceiver=1 UseAubStream=0
      AUBDumpCaptureFileName=/dev/null UseExternalAllocatorForSshAndDsh=0
      ProductFamilyOverride=${product} HardwareInfoOverride=${size}
      "${intel_test}" --gtest_filter=${filter})
    set_tests_properties(level_zero_intel_${name} PROPERTIES TIMEOUT 300)
  endfunction()
  tactus_add_intel_test(discrete dg2 2x4x16 -*atomics*:exit.*)
  tactus_add_intel_test(integrated mtl 2x4x16 -*atomics*:exit.*)
  # For this one the driver waits seconds for each stamp, which never comes.
  tactus_add_intel_test(battlemage bmg 5x4x8 devices.*:programs.*:lanes.*:own_*)
  tactus_add_intel_test(atomics dg2 2x4x16 *atomics*)
  tactus_add_intel_test(exit dg2 2x4x16 exit.*)
  set_tests_properties(level_zero_intel_atomics level_zero_intel_exit PROPERTIES LABELS no-sanitizer)
endif()

# A newer loader's validation also checks structure types, handle lifetimes and leaks.
set(TACTUS_LEVEL_ZERO_ROOT "" CACHE PATH "A prefix with a recent Level Zero loader, for the tests")
if(NOT TACTUS_LEVEL_ZERO_ROOT)
  return()
endif()
set(check_leaks "${CMAKE_CURRENT_SOURCE_DIR}/check_leaks.sh" "${TACTUS_LEVEL_ZERO_ROOT}")
add_library(level_zero_one_call_at_a_time MODULE one_call_at_a_time.c)
target_link_libraries(level_zero_one_call_at_a_time
  PRIVATE tactus_level_zero_headers "${TACTUS_LEVEL_ZERO_LIBRARY}" Threads::Threads)
set_target_properties(level_zero_one_call_at_a_time PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(level_zero_adapter_test level_zero_one_call_at_a_time)
set(check_lifetimes env ZE_ENABLE_HANDLE_LIFETIME=1 ZE_ENABLE_TRACING_LAYER=1
  LD_PRELOAD=$<TARGET_FILE:level_zero_one_call_at_a_time>)

# A call that waits for room in a full list would keep all others out.
add_test(NAME level_zero_checked_cts COMMAND ${with_sim} ${check_leaks} ${check_lifetimes}
  "TACTUS_DEVICE_SELECTOR=level_zero:*" $<TARGET_FILE:tactus-cts> --gtest_brief=1
  "--gtest_filter=-limits.a_full_queue*:*atomic*:*their_free_memory*")
# The lifetime check takes the management API's handles and the log of a failed build for stale
# ones, since it does not see them being made. Those cases get the other checks.
set(untracked "*sysman:*a_failed_build*")
add_test(NAME level_zero_checked_adapter COMMAND ${with_sim} ${check_leaks} ${check_lifetimes}
  $<TARGET_FILE:level_zero_adapter_test> --gtest_filter=-${untracked}:misuse.*)
add_test(NAME level_zero_checked_untracked COMMAND ${with_sim} ${check_leaks}
  $<TARGET_FILE:level_zero_adapter_test> --gtest_filter=${untracked})
set_tests_properties(level_zero_checked_cts level_zero_checked_adapter level_zero_checked_untracked
  PROPERTIES TIMEOUT 600 LABELS no-sanitizer FAIL_REGULAR_EXPRESSION "sim: misuse")

# This case passes, and leaves a list and an event pool behind.
add_test(NAME level_zero_leak_is_caught COMMAND ${with_sim} ${check_leaks}
  $<TARGET_FILE:level_zero_driver_test> --gtest_filter=timer.*)
set_tests_properties(level_zero_leak_is_caught
  PROPERTIES LABELS no-sanitizer PASS_REGULAR_EXPRESSION "were leaked:.*zeEventPoolDestroy")
