# One program, built as strict C99 and as strict C++17.
add_library(host_sample_c MODULE sample.c)
add_library(host_sample_cpp MODULE sample.cpp)
add_library(host_sample_resident MODULE sample.c)
target_link_options(host_sample_resident PRIVATE LINKER:-z,nodelete)
set_target_properties(host_sample_c host_sample_cpp host_sample_resident PROPERTIES
  C_STANDARD 99 C_EXTENSIONS OFF CXX_EXTENSIONS OFF COMPILE_OPTIONS -pedantic-errors PREFIX ""
  INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/include"
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

# The adapter is compiled in, so that the test stands where the loader does and can count its
# allocations and threads.
get_target_property(adapter tactus_adapter_host SOURCES)
list(TRANSFORM adapter PREPEND "${PROJECT_SOURCE_DIR}/adapters/host/")
tactus_add_test(host_test
  SOURCES lane_test.c module_test.c resident_test.c ${adapter}
    ../../examples/adapter/driver.c
  LIBRARIES tactus_adapter_common tactus_host_module)
target_compile_definitions(host_test PRIVATE WORKER_NAME="host-test"
  SAMPLE_C="$<TARGET_FILE:host_sample_c>"
  SAMPLE_CPP="$<TARGET_FILE:host_sample_cpp>" SUITE="$<TARGET_FILE:tactus_suite_kernels_host>"
  SAMPLE_RESIDENT="$<TARGET_FILE:host_sample_resident>"
  NOT_A_PROGRAM="$<TARGET_FILE:host_sample_plain>")
target_link_options(host_test PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=posix_memalign,--wrap=mmap,--wrap=pthread_create)

add_library(host_sample_plain MODULE plain.c)
set_target_properties(host_sample_plain PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(host_test host_sample_c host_sample_cpp host_sample_plain host_sample_resident
  tactus_suite_kernels_host)

find_program(TACTUS_SPIRV_VAL spirv-val)
if(TACTUS_SPIRV_VAL AND spv IN_LIST TACTUS_KERNEL_FORMATS)
  foreach(name suite atomics_int32 atomics_int64 atomics_float32 atomics_float64 atomics_message)
    add_test(NAME spirv_val_${name} COMMAND "${TACTUS_SPIRV_VAL}" --target-env spv1.1
      "${PROJECT_BINARY_DIR}/share/tactus/kernels/${name}.spv")
  endforeach()
else()
  tactus_leave_out("the SPIR-V check" "spirv-val or the SPIR-V kernels are missing")
endif()
if(ptx IN_LIST TACTUS_KERNEL_FORMATS)
  add_test(NAME atomics_ptx_test COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/atomics_ptx_test.sh"
    "${PROJECT_BINARY_DIR}/share/tactus/kernels")
endif()
