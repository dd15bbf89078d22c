if(NOT TARGET tactus_adapter_opencl)
  return()
endif()

find_library(TACTUS_OPENCL_LIBRARY OpenCL)
find_file(TACTUS_POCL_ICD pocl.icd PATHS /etc/OpenCL/vendors)
if(NOT TACTUS_OPENCL_LIBRARY OR NOT TACTUS_POCL_ICD)
  tactus_leave_out("the OpenCL tests" "they need ocl-icd-opencl-dev and pocl-opencl-icd")
  return()
endif()
set(pocl "OCL_ICD_VENDORS=${TACTUS_POCL_ICD}")

add_library(opencl_test_layer SHARED
  layer.c layer_arguments.c layer_faults.c layer_hollow.c layer_quirks.c)
target_link_libraries(opencl_test_layer PUBLIC tactus_opencl_headers PRIVATE Threads::Threads)
set_target_properties(opencl_test_layer PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set(layered "${pocl}" "OPENCL_LAYERS=$<TARGET_FILE:opencl_test_layer>")

add_library(opencl_fixture OBJECT fixture.c)
target_link_libraries(opencl_fixture PUBLIC
  tactus_opencl_headers tactus_kernels tactus_test_harness "${TACTUS_OPENCL_LIBRARY}")

# ---- PoCL, made to behave as other drivers do ----

set(sources command_test.c device_test.c failure_test.c fault_test.c pieces_test.c times_test.c)
add_executable(opencl_test ${sources} usm_test.c)
target_link_libraries(opencl_test PRIVATE opencl_fixture opencl_test_layer ${CMAKE_DL_LIBS})
target_compile_definitions(opencl_test PRIVATE
  ADAPTER_PATH="$<TARGET_FILE:tactus_adapter_opencl>")

# Each case needs a process of its own, and like a run of the suite, its own cache.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
foreach(source IN LISTS sources)
  file(STRINGS ${source} declarations REGEX "^TEST_CASE")
  foreach(declaration IN LISTS declarations)
    string(REGEX REPLACE "^TEST_CASE\\((.*), (.*)\\).*" "\\1.\\2" case "${declaration}")
    add_test(NAME opencl_${case} COMMAND opencl_test --gtest_filter=${case})
    set_tests_properties(opencl_${case} PROPERTIES TIMEOUT 120
      ENVIRONMENT "${layered};POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl/${case}")
  endforeach()
endforeach()

# The paths that only a GPU takes: coarse-grained SVM, staged copies, flushes, probes of the clock.
tactus_add_cts_run(opencl_as_gpu SELECTOR opencl:* FILTER "-*atomic*"
  ENVIRONMENT ${layered} TACTUS_TEST_OPENCL_AS_GPU=1 POCL_EXTRA_BUILD_FLAGS=-DKERNELS_ON_CPU)

# Shifts put such times in order, but must not hide them.
add_test(NAME opencl_check_fails_stamps_a_second_early
  COMMAND tactus_command check --device opencl:0 --events 20)
set_tests_properties(opencl_check_fails_stamps_a_second_early PROPERTIES TIMEOUT 120
  LABELS no-sanitizer PASS_REGULAR_EXPRESSION "FAILED: [1-9][0-9]* violations" ENVIRONMENT
  "${layered};TACTUS_TEST_OPENCL_EARLY=1;POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl/check")

# ---- Each runtime as it is ----

add_executable(opencl_runtime_test runtime_buffer_test.c runtime_native_test.c)
target_link_libraries(opencl_runtime_test PRIVATE opencl_fixture)
add_executable(opencl_exit_sample exit_sample.c)
target_link_libraries(opencl_exit_sample PRIVATE
  tactus_opencl_headers tactus_kernels Threads::Threads "${TACTUS_OPENCL_LIBRARY}")
foreach(program opencl_test opencl_runtime_test opencl_exit_sample)
  add_dependencies(${program} tactus_adapter_host tactus_adapter_opencl)
endforeach()

# Registers the suite and these programs for one runtime. The rest are its variables.
function(add_runtime name)
  tactus_add_cts_run(opencl_${name} SELECTOR opencl:* LABELS no-sanitizer ENVIRONMENT ${ARGN})
  add_test(NAME opencl_on_${name} COMMAND opencl_runtime_test --gtest_brief=1)
  set(tests opencl_on_${name})
  foreach(way main thread stuck)
    add_test(NAME opencl_on_${name}_exit_${way} COMMAND opencl_exit_sample ${way})
    list(APPEND tests opencl_on_${name}_exit_${way})
  endforeach()
  foreach(test IN LISTS tests)
    set_tests_properties(${test} PROPERTIES TIMEOUT 60 LABELS no-sanitizer
      ENVIRONMENT "${ARGN};POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl/${test}")
  endforeach()
endfunction()

add_test(NAME opencl_as_gpu COMMAND opencl_runtime_test --gtest_brief=1)
set_tests_properties(opencl_as_gpu PROPERTIES TIMEOUT 60 ENVIRONMENT
  "${layered};TACTUS_TEST_OPENCL_AS_GPU=1;POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl/as_gpu")

add_runtime(pocl "${pocl}")
set_tests_properties(opencl_on_pocl_exit_thread PROPERTIES LABELS "")

# These have USM and SPIR-V. Each is a conda prefix, and needs the C++ library that is there.
function(add_prefix name variable icd)
  set(vendors "${${variable}}/etc/OpenCL/vendors")
  if(${variable} AND EXISTS "${vendors}/${icd}")
    add_runtime(${name} "OCL_ICD_VENDORS=${vendors}/${icd}" "LD_LIBRARY_PATH=${${variable}}/lib")
  else()
    tactus_leave_out("the tests opencl_on_${name}" "${variable} names no prefix with ${icd}")
  endif()
endfunction()

add_prefix(pocl_current TACTUS_POCL_ROOT pocl.icd)
add_prefix(intel TACTUS_ONEAPI_ROOT intel-ocl-cpu.icd)
add_prefix(intel_current TACTUS_INTEL_OPENCL_ROOT intel-ocl-cpu.icd)

if(TEST opencl_on_intel)
  add_test(NAME opencl_usm COMMAND opencl_test --gtest_filter=usm.*)
  get_test_property(opencl_on_intel ENVIRONMENT intel)
  set_tests_properties(opencl_usm PROPERTIES TIMEOUT 60 LABELS no-sanitizer
    ENVIRONMENT "${intel};OPENCL_LAYERS=$<TARGET_FILE:opencl_test_layer>")
endif()
