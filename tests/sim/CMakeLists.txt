if(TARGET tactus_sim_cuda)
  tactus_add_test(sim_core_test SOURCES sim_core_test.c
    LIBRARIES tactus_sim_clock tactus_sim_cuda tactus_cuda_headers)
  tactus_add_test(cuda_driver_test SOURCES cuda_driver_test.c
    LIBRARIES tactus_sim_cuda tactus_cuda_headers
    ENVIRONMENT "TACTUS_SUITE_IMAGE=${PROJECT_BINARY_DIR}/share/tactus/kernels/suite.so")
  add_dependencies(cuda_driver_test tactus_suite_kernels)
endif()

add_executable(sim_test allocations.c beside_test.c context_test.c devices_test.c faults_test.c
  lifetimes_test.c loading_test.c loss_test.c output_test.c pool_test.c rig.c times_test.c
  workload.c)
target_link_libraries(sim_test PRIVATE tactus_kernels tactus_sim_clock tactus_sim tactus_test_harness)
set_source_files_properties(allocations.c PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-fno-builtin")

# Registers sim_<name>: the cases that `filter` picks, on `backend`, with NAME=value settings.
function(tactus_add_sim_test name backend filter)
  add_test(NAME sim_${name} COMMAND "${PROJECT_SOURCE_DIR}/scripts/with-sim" $<TARGET_FILE:sim_test>
    --gtest_filter=${filter})
  set_tests_properties(sim_${name} PROPERTIES TIMEOUT 300 ENVIRONMENT
    "TACTUS_BUILD_DIR=${PROJECT_BINARY_DIR};TACTUS_TEST_BACKEND=${backend};${ARGN}")
endfunction()

# Registers two tests in which each of the backend's libraries is broken: by not being a library,
# and by having no symbol.
file(CONFIGURE OUTPUT no_symbols.c CONTENT "typedef int nothing;\n")
add_library(no_symbols MODULE "${CMAKE_CURRENT_BINARY_DIR}/no_symbols.c")
set_target_properties(no_symbols PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
function(tactus_add_broken_library_tests backend)
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/no_symbols")
  foreach(library IN LISTS ARGN)
    file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/no_library/${library}" "")
    file(CREATE_LINK ../libno_symbols.so "${CMAKE_CURRENT_BINARY_DIR}/no_symbols/${library}" SYMBOLIC)
  endforeach()
  foreach(fault no_library no_symbols)
    add_test(NAME sim_${backend}_${fault} COMMAND sim_test --gtest_filter=broken_library.*)
    set_tests_properties(sim_${backend}_${fault} PROPERTIES TIMEOUT 60 ENVIRONMENT
      "LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/${fault};TACTUS_TEST_BACKEND=${backend};TACTUS_TEST_REASON=${ARGV1}")
  endforeach()
endfunction()

set(cuda_libraries libcuda.so.1)
set(hip_libraries libamdhip64.so.7 libamdhip64.so.6 libamdhip64.so.5)
set(level_zero_libraries libze_loader.so.1)
foreach(backend cuda hip level_zero)
  if(NOT TARGET tactus_adapter_${backend} OR NOT TARGET tactus_sim_${backend})
    continue()
  endif()
  add_dependencies(sim_test tactus_adapter_host tactus_adapter_${backend} tactus_sim_${backend}
    no_symbols)
  tactus_add_sim_test(${backend} ${backend} "-faults.*:broken_library.*")
  tactus_add_sim_test(${backend}_faults ${backend} "faults.*")
  tactus_add_broken_library_tests(${backend} ${${backend}_libraries})
  if(NOT backend STREQUAL level_zero)
    foreach(strategy event-dependency secondary-stream)
      tactus_add_sim_test(${backend}_${strategy} ${backend} "times.*:context.*:loss.*"
        TACTUS_SUBMIT_TIME=${strategy})
    endforeach()
  endif()
endforeach()
