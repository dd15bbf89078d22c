set(loader "${PROJECT_SOURCE_DIR}/loader")

tactus_add_test(clock_map_test SOURCES clock_map_test.c "${loader}/format/clock_map.c")

tactus_add_test(image_test
  SOURCES image_test.c "${loader}/base/error.c" "${loader}/format/image.c"
  LIBRARIES tactus_settings)
target_include_directories(image_test PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(image_test PRIVATE KERNELS="${PROJECT_BINARY_DIR}/share/tactus/kernels")
add_dependencies(image_test tactus_suite_kernels)

# The fake adapter wraps the benchmark's null adapter, under another name for its handshake.
add_library(fake_adapter_base OBJECT "${PROJECT_SOURCE_DIR}/tools/bench/null_adapter.c")
target_compile_definitions(fake_adapter_base PRIVATE tac_adapter_handshake=null_adapter_handshake)
target_link_libraries(fake_adapter_base PUBLIC tactus_adapter_common)
add_library(fake_adapter MODULE fake_adapter.c)
target_link_libraries(fake_adapter PRIVATE fake_adapter_base)
set_target_properties(fake_adapter PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

tactus_add_test(loading_test SOURCES adapters_test.c dot_test.c sandbox.c settings_test.c
  LIBRARIES tactus ${CMAKE_DL_LIBS})
target_compile_definitions(loading_test PRIVATE FAKE_ADAPTER="$<TARGET_FILE:fake_adapter>"
  NOT_AN_ADAPTER="$<TARGET_FILE:tactus_suite_kernels_host>")
add_dependencies(loading_test fake_adapter tactus_adapter_host tactus_suite_kernels_host)
if(TARGET tactus_trace)
  target_compile_definitions(loading_test PRIVATE HAS_TRACE_MODULE)
  add_dependencies(loading_test tactus_trace)
endif()

tactus_add_test(threads_test SOURCES threads_test.c LIBRARIES tactus LABELS no-sanitizer)
add_dependencies(threads_test tactus_adapter_host)

find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME layers
    COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/scripts/layers" --build "${PROJECT_BINARY_DIR}")
  add_test(NAME layers_test
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/layers_test.py")
  set_tests_properties(layers layers_test PROPERTIES TIMEOUT 120 LABELS no-sanitizer)
endif()
