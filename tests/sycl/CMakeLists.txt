# SYCL programs, compiled by oneAPI's icpx, on the UR plugins. The SYCL runtime is not built for
# sanitizers, so those builds leave all of this out.
if(NOT TARGET tactus_ur OR TACTUS_SANITIZE OR TACTUS_FUZZ)
  return()
endif()
get_target_property(oneapi tactus_ur_headers ONEAPI_ROOT)
set(intel_cpu "${oneapi}/etc/OpenCL/vendors")
if(NOT oneapi OR NOT EXISTS "${oneapi}/bin/icpx" OR NOT EXISTS "${intel_cpu}")
  tactus_leave_out("the SYCL tests" "TACTUS_ONEAPI_ROOT lacks icpx or Intel's OpenCL runtime for CPUs")
  return()
endif()

set(TACTUS_SYCL_FLAGS "" CACHE STRING "More icpx options for the SYCL tests, as from tactus sycl-flags")
separate_arguments(flags UNIX_COMMAND "${TACTUS_SYCL_FLAGS}")

# add_sycl_program(name [OPTION...]) builds name.cpp, as the target sycl_<name>.
file(GLOB headers CONFIGURE_DEPENDS *.hpp)
function(add_sycl_program name)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp")
  add_custom_command(OUTPUT ${name} DEPENDS "${source}" ${headers}
    COMMAND "${oneapi}/bin/icpx" -fsycl -O1 -Wno-deprecated-declarations
      -B "${PROJECT_BINARY_DIR}/libexec/tactus" ${flags} "${source}" -o ${name}
      "-Wl,-rpath,${oneapi}/lib" -ldl -pthread ${ARGN}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(sycl_${name} ALL DEPENDS ${name})
endfunction()

# Runs a command of sycl_test.sh.
function(add_sycl_test name)
  add_test(NAME sycl_${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/sycl_test.sh" ${ARGN})
  set_tests_properties(sycl_${name} PROPERTIES LABELS "no-sanitizer;sycl" TIMEOUT 300
    ENVIRONMENT "TACTUS_BUILD_DIR=${PROJECT_BINARY_DIR};ONEAPI=${oneapi};OCL_ICD_VENDORS=${intel_cpu}")
endfunction()

foreach(program atomics event_order graph_barriers profiling_tag transfers kernels globals)
  add_sycl_program(${program})
  add_sycl_test(${program}_alone alone ./${program})
  add_sycl_test(${program}_beside_intel beside_intel ./${program})
endforeach()
add_sycl_test(assertion assertion)
add_sycl_program(benchmark -O2)
add_sycl_test(benchmark beside_intel ./benchmark 1)
add_sycl_test(listing listing cuda:2 hip:2 level_zero:2 opencl:1)
add_sycl_test(broken_driver broken_driver)
foreach(backend cuda hip level_zero)
  add_sycl_test(transfers_on_simulated_${backend} simulated ${backend} ./transfers)
  add_sycl_test(graph_barriers_on_simulated_${backend} simulated ${backend} ./graph_barriers)
endforeach()

# Further programs are defined beside their sources.
file(GLOB more CONFIGURE_DEPENDS *.cmake)
foreach(file IN LISTS more)
  include("${file}")
endforeach()
