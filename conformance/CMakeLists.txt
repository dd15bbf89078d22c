add_subdirectory(sim/hsa)

file(GLOB cases CONFIGURE_DEPENDS cases/*.c)
add_executable(tactus-cts harness/child.c harness/device_case.c harness/selection.c ${cases})
target_link_libraries(tactus-cts PRIVATE tactus_test_fixture)
add_dependencies(tactus-cts tactus_atomics_kernels)

foreach(backend host cuda hip level_zero opencl)
  if(TARGET tactus_adapter_${backend})
    add_dependencies(tactus-cts tactus_adapter_${backend})
  endif()
endforeach()

# tactus_add_cts_run(name SELECTOR term... [SIMULATED] [FILTER pattern] [LABELS label...]
#                    [ENVIRONMENT NAME=value...])
# Registers the test cts_<name>, which runs the suite on the devices that the terms pick. Simulated
# clocks are 30 days old, and drift.
function(tactus_add_cts_run name)
  cmake_parse_arguments(PARSE_ARGV 1 arg SIMULATED FILTER "SELECTOR;LABELS;ENVIRONMENT")
  list(JOIN arg_SELECTOR "$<SEMICOLON>" selector)
  set(command $<TARGET_FILE:tactus-cts> --gtest_brief=1)
  if(arg_SIMULATED)
    list(PREPEND command
      TACTUS_SIM_CLOCK_AGE_S=2592000 TACTUS_SIM_DRIFT_PPM=100
      "TACTUS_BUILD_DIR=${PROJECT_BINARY_DIR}" "${PROJECT_SOURCE_DIR}/scripts/with-sim")
  endif()
  if(arg_FILTER)
    list(APPEND command "--gtest_filter=${arg_FILTER}")
  endif()
  # PoCL 3.1 can fail a link while another process writes to its cache.
  add_test(NAME cts_${name} COMMAND env "POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl/${name}"
    "TACTUS_DEVICE_SELECTOR=${selector}" ${arg_ENVIRONMENT} ${command})
  set_tests_properties(cts_${name} PROPERTIES TIMEOUT 600 LABELS "cts;${arg_LABELS}"
    FAIL_REGULAR_EXPRESSION "sim: misuse")
endfunction()

tactus_add_cts_run(host SELECTOR host:*)

# Each simulated driver has two devices. The first runs everything, and the run with all backends
# in one process has what takes two.
# tests/level_zero and tests/opencl register those backends' runs.
set(all_backends host:*)
foreach(backend cuda hip level_zero)
  if(TARGET tactus_adapter_${backend} AND TARGET tactus_sim_${backend})
    add_dependencies(tactus-cts tactus_sim_${backend})
    list(APPEND all_backends ${backend}:*)
  endif()
endforeach()
if(cuda:* IN_LIST all_backends)
  tactus_add_cts_run(cuda SIMULATED SELECTOR cuda:0)
  tactus_add_cts_run(cuda_random_batches SIMULATED SELECTOR cuda:0 ENVIRONMENT TACTUS_BATCH=random
    FILTER "-*atomic*:handles.*:structs.*:selector.*")
endif()
if(hip:* IN_LIST all_backends)
  tactus_add_cts_run(hip SIMULATED SELECTOR hip:0)
endif()
set(pocl_icd /etc/OpenCL/vendors/pocl.icd)
set(all_environment "")
if(TARGET tactus_adapter_opencl AND EXISTS "${pocl_icd}")
  list(APPEND all_backends opencl:*)
  set(all_environment "OCL_ICD_VENDORS=${pocl_icd}")
endif()
tactus_add_cts_run(all_backends SIMULATED SELECTOR ${all_backends} ENVIRONMENT ${all_environment}
  FILTER "pairs.*:model.*several_devices*:devices.*:selector.*")

add_test(NAME cts_program
  COMMAND "${PROJECT_SOURCE_DIR}/tests/cts_program_test.sh" $<TARGET_FILE:tactus-cts>)
