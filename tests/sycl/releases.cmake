# A real client on each oneAPI release whose runtime scripts/get-oneapi has fetched. A program runs
# on later runtimes with the same libsycl, so two builds serve all.
set(fetched "${tactus_cache}/tactus/oneapi-releases")
get_target_property(compiler_release tactus_ur_headers ONEAPI_RELEASE)
if(NOT compiler_release STREQUAL "2025.3" OR NOT EXISTS "${fetched}/2025.2.2/lib")
  tactus_leave_out("the SYCL tests of other releases" "they need icpx 2025.3 and get-oneapi --runtimes")
  return()
endif()

function(add_release_program version)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/releases.cpp")
  add_custom_command(OUTPUT releases_${version} DEPENDS "${source}" check.hpp image_records.c
    COMMAND "${oneapi}/bin/icpx" -fsycl -O0 -w "-I${fetched}/${version}/include" "${source}"
      -o releases_${version} "-L${fetched}/${version}/lib" -Wl,--allow-shlib-undefined -pthread ${ARGN}
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()
add_library(sycl_image_records OBJECT image_records.c)
add_release_program(2025.1.1)
add_release_program(2026.0.0
  $<TARGET_OBJECTS:sycl_image_records> -Wl,--wrap=__sycl_register_lib,--wrap=__sycl_unregister_lib)
add_custom_target(sycl_releases ALL DEPENDS releases_2025.1.1 releases_2026.0.0)
add_dependencies(sycl_releases sycl_image_records)

function(add_release_test version expectation program)
  add_sycl_test(release_${version} ${expectation} ${version} ./releases_${program})
  set_property(TEST sycl_release_${version} APPEND PROPERTY ENVIRONMENT "RELEASES=${fetched}")
endfunction()
add_release_test(2025.1.1 not_served 2025.1.1)
add_release_test(2025.2.2 not_served 2025.1.1)
add_release_test(2025.3.3 served 2025.1.1)
add_release_test(2026.0.0 served 2026.0.0)
add_release_test(2026.1.2 served 2026.0.0)
add_release_test(2026.2.1 served 2026.0.0)
