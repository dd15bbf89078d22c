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
