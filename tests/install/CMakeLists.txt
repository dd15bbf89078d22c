# The install test builds the example adapter; this gives it the project's warnings and linters.
add_library(example_adapter_objects OBJECT
  ../../examples/adapter/adapter.c ../../examples/adapter/driver.c)
target_link_libraries(example_adapter_objects PRIVATE Tactus::headers)

set(names headers libraries fetch_content)
if(TARGET tactus_command)
  list(APPEND names tree adapters example_adapter)
endif()
list(TRANSFORM tactus_adapters REPLACE "^tactus_adapter_" "" OUTPUT_VARIABLE backends)
foreach(name IN LISTS names)
  add_test(NAME install_${name}
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.sh" "${PROJECT_BINARY_DIR}" ${backends})
  set_tests_properties(install_${name} PROPERTIES TIMEOUT 600 LABELS no-sanitizer)
endforeach()
