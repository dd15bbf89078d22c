# Programs and adapters of another age than the loader. `old` is built against the headers of release
# 1.0, which never change. `new` is built against today's, with a field more in each sized struct.
set(old_headers "${CMAKE_CURRENT_SOURCE_DIR}/1.0")
set(new_headers "${CMAKE_CURRENT_BINARY_DIR}/later")
foreach(name tactus adapter host_kernel)
  set(header "${PROJECT_SOURCE_DIR}/include/tactus/${name}.h")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
  file(READ "${header}" text)
  if(NOT name STREQUAL host_kernel)  # Its macros fill in every field by position.
    string(REGEX REPLACE "(uint32_t struct_size;[^}]*)\n}" "\\1\n  uint64_t later;\n}" text "${text}")
  endif()
  file(CONFIGURE OUTPUT "${new_headers}/tactus/${name}.h" CONTENT "@text@" @ONLY)
endforeach()

set(example "${PROJECT_SOURCE_DIR}/examples/adapter")
foreach(age old new)
  add_library(tactus_adapter_${age} MODULE "${example}/adapter.c" "${example}/driver.c")
  set_target_properties(tactus_adapter_${age} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  add_executable(abi_${age}_program program.c)
  target_link_libraries(abi_${age}_program PRIVATE tactus)
  target_compile_definitions(abi_${age}_program PRIVATE
    KERNELS="${PROJECT_BINARY_DIR}/share/tactus/kernels/suite.so"
    $<$<STREQUAL:${age},new>:HAS_LATER_FIELDS>)
  foreach(target tactus_adapter_${age} abi_${age}_program)
    target_include_directories(${target} BEFORE PRIVATE "${${age}_headers}")
    target_compile_options(${target} PRIVATE -Wno-missing-field-initializers)
  endforeach()
  add_test(NAME abi_${age}_program COMMAND env "TACTUS_ADAPTER_PATH=${CMAKE_CURRENT_BINARY_DIR}"
    "TACTUS_DEVICE_SELECTOR=host:0$<SEMICOLON>old:0$<SEMICOLON>new:0" $<TARGET_FILE:abi_${age}_program>)
endforeach()
tactus_add_cts_run(old_adapter SELECTOR old:0 FILTER "-*atomic*:limits.*"
  ENVIRONMENT "TACTUS_ADAPTER_PATH=${CMAKE_CURRENT_BINARY_DIR}")

find_package(Python3 COMPONENTS Interpreter)
find_program(TACTUS_ABIDW abidw)
if(NOT TACTUS_ABIDW OR NOT Python3_FOUND)
  tactus_leave_out("the ABI check" "it needs abidw (abigail-tools), and python3")
  return()
endif()

add_test(NAME abi
  COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/scripts/abi" --library $<TARGET_FILE:tactus>)
add_test(NAME abi_check_test
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/check_test.py")
set_tests_properties(abi abi_check_test PROPERTIES TIMEOUT 240 LABELS no-sanitizer)
