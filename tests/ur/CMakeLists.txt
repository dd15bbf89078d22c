# Tests of the UR plugins through a client in C.
if(NOT TARGET tactus_ur)
  return()
endif()
get_target_property(oneapi tactus_ur_headers ONEAPI_ROOT)
get_target_property(release tactus_ur_headers ONEAPI_RELEASE)
if(NOT release STREQUAL "2025.3" OR NOT EXISTS "${oneapi}/lib/libur_loader.so.0")
  tactus_leave_out("the tests of the UR plugins" "TACTUS_ONEAPI_ROOT has no loader of oneAPI 2025.3")
  return()
endif()
set(cuda_plugin "UR_ADAPTERS_FORCE_LOAD=$<TARGET_FILE:ur_adapter_cuda>")

add_test(NAME fatbinary_test COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/fatbinary_test.sh"
  "${PROJECT_BINARY_DIR}/libexec/tactus/fatbinary")
tactus_add_test(ur_tables_test SOURCES tables_test.c LIBRARIES tactus_ur_headers ${CMAKE_DL_LIBS}
  ENVIRONMENT "${cuda_plugin}")
add_library(ur_hidden_adapter MODULE hidden_adapter.c)
set_target_properties(ur_hidden_adapter PROPERTIES OUTPUT_NAME ur_adapter_level_zero SUFFIX .so.0
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/tables")
set_target_properties(ur_tables_test PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/tables")
add_dependencies(ur_tables_test tactus_ur ur_hidden_adapter)

# A machine may have only the newest release's headers, and then the shared files get those.
get_target_property(releases tactus_ur_headers RELEASES)
list(GET releases -1 newest)
file(GLOB shared_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/ur/*.c")
list(FILTER shared_sources EXCLUDE REGEX "/backend\\.c$")
add_test(NAME ur_newest_headers_test COMMAND "${CMAKE_C_COMPILER}" -fsyntax-only -D_GNU_SOURCE -Werror
  -Wall -Wmissing-prototypes -isystem "${PROJECT_BINARY_DIR}/ur/include/${newest}"
  "-I${PROJECT_SOURCE_DIR}/include" "-I${PROJECT_SOURCE_DIR}/ur" ${shared_sources})
set_tests_properties(ur_newest_headers_test PROPERTIES LABELS no-sanitizer)

# The loader is linked through a folder of its own: oneAPI's would also bring its libstdc++ and its
# sanitizer runtimes into the search path.
set(ur_loader "${CMAKE_CURRENT_BINARY_DIR}/loader/libur_loader.so.0")
file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/loader")
foreach(name libur_loader.so.0 libimf.so libsvml.so libirng.so libintlc.so.5)
  file(CREATE_LINK "${oneapi}/lib/${name}" "${CMAKE_CURRENT_BINARY_DIR}/loader/${name}" SYMBOLIC)
endforeach()
add_library(ur_client OBJECT client.c)
target_include_directories(ur_client PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(ur_client
  PUBLIC tactus_ur_headers tactus_kernels tactus_test_harness "${ur_loader}")
add_dependencies(ur_client tactus_ur)

if(TARGET tactus_sim_cuda)
  # Every file of cases that has no program of its own below.
  file(GLOB cases CONFIGURE_DEPENDS *_test.c)
  list(FILTER cases EXCLUDE REGEX "/(tables|faults|binary|program|images|hip_[^/]*|opencl_[^/]*)_test\\.c$")
  tactus_add_test(ur_client_test SOURCES ${cases}
    LIBRARIES ur_client tactus_sim tactus_cuda_headers
    ENVIRONMENT "${cuda_plugin}" "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:tactus_sim_cuda>")
  add_dependencies(ur_client_test tactus_adapter_cuda tactus_sim_cuda)
  # Once more as beside other adapters, where the loader dispatches through each handle.
  add_test(NAME ur_client_test_dispatched COMMAND ur_client_test)
  get_test_property(ur_client_test ENVIRONMENT environment)
  set_tests_properties(ur_client_test_dispatched PROPERTIES TIMEOUT 120 LABELS no-sanitizer
    ENVIRONMENT "${environment};UR_ENABLE_LOADER_INTERCEPT=1")

  set(allocations "${PROJECT_SOURCE_DIR}/tests/sim/allocations.c")
  set_source_files_properties("${allocations}" PROPERTIES
    COMPILE_OPTIONS "-fno-sanitize=all;-fno-builtin")
  tactus_add_test(ur_faults_test SOURCES faults_test.c "${allocations}"
    LIBRARIES ur_client tactus_sim ENVIRONMENT ${environment})
  add_dependencies(ur_faults_test tactus_adapter_cuda tactus_sim_cuda)
endif()

if(TARGET tactus_sim_hip)
  file(GLOB cases CONFIGURE_DEPENDS hip_*_test.c)
  tactus_add_test(ur_hip_test SOURCES binary_test.c ${cases} LIBRARIES ur_client tactus_sim
    ENVIRONMENT "UR_ADAPTERS_FORCE_LOAD=$<TARGET_FILE:ur_adapter_hip>"
      "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:tactus_sim_cuda>:$<TARGET_FILE_DIR:tactus_sim_cuda>/hip7")
  add_dependencies(ur_hip_test tactus_adapter_hip tactus_sim_hip tactus_sim_cuda)
endif()

if(TARGET tactus_adapter_opencl AND EXISTS "${oneapi}/etc/OpenCL/vendors")
  file(GLOB cases CONFIGURE_DEPENDS opencl_*_test.c)
  tactus_add_test(ur_opencl_test SOURCES program_test.c ${cases}
    LIBRARIES ur_client tactus_opencl_headers ${CMAKE_DL_LIBS} LABELS no-sanitizer
    ENVIRONMENT "UR_ADAPTERS_FORCE_LOAD=$<TARGET_FILE:ur_adapter_opencl>"
      "OCL_ICD_VENDORS=${oneapi}/etc/OpenCL/vendors" "LD_LIBRARY_PATH=${oneapi}/lib")
  add_dependencies(ur_opencl_test tactus_adapter_opencl)
endif()

# Tests that need more than that are defined beside their sources.
file(GLOB more CONFIGURE_DEPENDS *.cmake)
foreach(file IN LISTS more)
  include("${file}")
endforeach()
