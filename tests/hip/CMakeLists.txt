if(NOT TARGET tactus_adapter_hip)
  return()
endif()

if(hipfb IN_LIST TACTUS_KERNEL_FORMATS)
  tactus_add_test(amd_metadata_test
    SOURCES metadata_test.c "${PROJECT_SOURCE_DIR}/adapters/hip/metadata.c"
    LIBRARIES tactus_adapter_common
    ENVIRONMENT "TACTUS_TEST_IMAGE=${PROJECT_BINARY_DIR}/share/tactus/kernels/suite.hipfb")
  tactus_known_processors(architectures amdgcn-amd-amdhsa ${TACTUS_AMD_TARGETS})
  list(GET architectures -1 architecture)
  target_compile_definitions(amd_metadata_test PRIVATE TEST_ARCHITECTURE="${architecture}")
  add_dependencies(amd_metadata_test tactus_suite_kernels)
endif()

add_executable(hip_test beside_test.c exit_test.c loading_test.c runtime_test.c)
target_link_libraries(hip_test PRIVATE tactus_test_fixture tactus_hip_headers ${CMAKE_DL_LIBS})
target_include_directories(hip_test PRIVATE "${PROJECT_SOURCE_DIR}")
add_dependencies(hip_test tactus_adapter_hip)

# ---- On the forwarder.

# Registers hip_<name>: the cases that `filter` picks, with that library path.
function(tactus_add_hip_test name filter path)
  add_test(NAME hip_${name} COMMAND env "LD_LIBRARY_PATH=${path}" ${ARGN} $<TARGET_FILE:hip_test>
    --gtest_filter=${filter})
  set_tests_properties(hip_${name} PROPERTIES TIMEOUT 120 FAIL_REGULAR_EXPRESSION "sim: misuse")
endfunction()

if(TARGET tactus_sim_hip)
  # An empty library stands for HIP 5, and empty files hide the machine's newer ones.
  set(old "${CMAKE_CURRENT_BINARY_DIR}/old")
  file(CONFIGURE OUTPUT old.c CONTENT "typedef int nothing;\n")
  add_library(hip_old SHARED "${CMAKE_CURRENT_BINARY_DIR}/old.c")
  set_target_properties(hip_old PROPERTIES OUTPUT_NAME amdhip64 SOVERSION 5
    LIBRARY_OUTPUT_DIRECTORY "${old}")
  file(WRITE "${old}/libamdhip64.so.6" "")
  file(WRITE "${old}/libamdhip64.so.7" "")
  add_dependencies(hip_test hip_old tactus_sim_hip)

  set(simulated "${TACTUS_SIM_DIR}:${TACTUS_SIM_DIR}/hip7:${old}")
  tactus_add_hip_test(only_5 hip5.*only_one "${old}")
  tactus_add_hip_test(loaded_5 hip5.*has_loaded* "${simulated}")
  tactus_add_hip_test(simulated hip5.is_passed*:capture.*:wrapping.*:native.*:forwarded.* "${simulated}"
    TACTUS_SIMULATED=1)
endif()

# ---- On AMD's own runtimes, over the stand-in for HSA.

if(NOT TARGET tactus_sim_hsa)
  return()
endif()
if(NOT TACTUS_HIP6_ROOT OR NOT EXISTS "${TACTUS_HIP6_ROOT}/lib/libamdhip64.so.6")
  tactus_leave_out("the tests on AMD's own HIP" "no lib/libamdhip64.so.6 in TACTUS_HIP6_ROOT")
  return()
endif()
include(TactusSid)

# Registers amd6_<name> and amd7_<name>, which run the program of a target with the arguments that
# follow, on that GPU.
function(tactus_add_amd_test name gpu target)
  add_dependencies(${target} tactus_sim_hsa tactus_adapter_hip)
  set(program6 $<TARGET_FILE:${target}>)
  tactus_sid_copy(program7 ${target} "${TACTUS_HIP7_ROOT}")
  set(libraries6 "${TACTUS_HIP6_ROOT}/lib")
  set(libraries7 "${TACTUS_HIP7_ROOT}/usr/lib/x86_64-linux-gnu")
  foreach(major 6 7)
    add_test(NAME amd${major}_${name} COMMAND env "LD_PRELOAD=$<TARGET_FILE:tactus_sim_hsa>"
      "LD_LIBRARY_PATH=${libraries${major}}" TACTUS_DEVICE_SELECTOR=hip:0
      HSA_STAND_IN_TARGET=${gpu} TACTUS_TEST_RELEASE=${major} "${program${major}}" ${ARGN})
    set_tests_properties(amd${major}_${name} PROPERTIES TIMEOUT 600 LABELS "amd;no-sanitizer"
      FAIL_REGULAR_EXPRESSION "sim: ")
  endforeach()
endfunction()

# Debian's clang builds for the first, and ROCm's for the others at run time.
set(mi200 gfx90a:sramecc+:xnack-)
set(mi300 gfx942:sramecc+:xnack-)
tactus_add_amd_test(cts ${mi200} tactus-cts --gtest_brief=1 --gtest_filter=-atomics*)
tactus_add_amd_test(atomics ${mi300} tactus-cts --gtest_brief=1 --gtest_filter=atomics*)
tactus_add_amd_test(runtime gfx1100 hip_test
  --gtest_filter=-reset.*:exiting.*:forwarded.*:hip5.*:no_gpu.*)
tactus_add_amd_test(exit ${mi200} hip_test --gtest_filter=exiting.*)
tactus_add_hip_test(no_gpu no_gpu.* "${TACTUS_HIP6_ROOT}/lib")
tactus_add_amd_test(reset ${mi200} hip_test --gtest_filter=reset.is_*)
tactus_add_amd_test(reset_and_allocate ${mi200} hip_test --gtest_filter=reset.so_*)
if(TARGET tactus_command)
  foreach(gpu gfx942 gfx1100 gfx1201)
    tactus_add_amd_test(check_${gpu} ${gpu} tactus_command check --events 200)
  endforeach()
endif()
