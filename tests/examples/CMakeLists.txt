find_package(Python3 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  tactus_leave_out("the tests of the examples" "they need python3")
  return()
endif()

# Registers examples_<name>, which runs <name>_test.py after the command that follows, if any.
function(tactus_add_example_test name labels)
  add_test(NAME examples_${name}
    COMMAND ${ARGN} "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py")
  set(modules "${PROJECT_SOURCE_DIR}/tests/cli:${PROJECT_SOURCE_DIR}/examples/pytorch")
  set_tests_properties(examples_${name} PROPERTIES TIMEOUT 240 LABELS "${labels}" ENVIRONMENT
    "TACTUS_BUILD_DIR=${PROJECT_BINARY_DIR};CC=${CMAKE_C_COMPILER};PYTHONPATH=${modules}")
endfunction()

tactus_add_example_test(programs "")
# These two load Tactus into a program that has no sanitizer's runtime.
tactus_add_example_test(manual no-sanitizer)
if(TARGET tactus_adapter_cuda AND TARGET tactus_sim_cuda)
  tactus_add_example_test(tags no-sanitizer "${PROJECT_SOURCE_DIR}/scripts/with-sim")
endif()
