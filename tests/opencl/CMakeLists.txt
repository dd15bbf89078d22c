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

add_library(opencl_test_layer SHARED layer.c layer_faults.c layer_quirks.c)
target_link_libraries(opencl_test_layer PUBLIC tactus_opencl_headers PRIVATE Threads::Threads)
set_target_properties(opencl_test_layer PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set(layered "${pocl}" "OPENCL_LAYERS=$<TARGET_FILE:opencl_test_layer>")

set(sources command_test.c device_test.c fault_test.c times_test.c)
add_executable(opencl_test fixture.c ${sources})
target_link_libraries(opencl_test PRIVATE
  opencl_test_layer tactus_kernels tactus_test_harness "${TACTUS_OPENCL_LIBRARY}")
add_dependencies(opencl_test tactus_adapter_host tactus_adapter_opencl)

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

tactus_add_cts_run(opencl_pocl SELECTOR opencl:* LABELS no-sanitizer ENVIRONMENT "${pocl}")
# The paths that only a GPU takes: coarse-grained SVM, staged copies, flushes, probes of the clock.
tactus_add_cts_run(opencl_as_gpu SELECTOR opencl:* FILTER "-*atomic*"
  ENVIRONMENT ${layered} TACTUS_TEST_OPENCL_AS_GPU=1 POCL_EXTRA_BUILD_FLAGS=-DKERNELS_ON_CPU)

# This runtime has USM and SPIR-V. It needs the C++ library of its own prefix.
set(vendors "${TACTUS_ONEAPI_ROOT}/etc/OpenCL/vendors")
if(TACTUS_ONEAPI_ROOT AND EXISTS "${vendors}/intel-ocl-cpu.icd")
  tactus_add_cts_run(opencl_intel SELECTOR opencl:* LABELS no-sanitizer
    ENVIRONMENT "OCL_ICD_VENDORS=${vendors}" "LD_LIBRARY_PATH=${TACTUS_ONEAPI_ROOT}/lib")
else()
  tactus_leave_out("the tests on Intel's OpenCL" "TACTUS_ONEAPI_ROOT has no CPU runtime")
endif()
