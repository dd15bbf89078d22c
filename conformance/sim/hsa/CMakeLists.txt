# libhsa-runtime64.so.1, under which AMD's own HIP runtime runs with no GPU.
set(TACTUS_HIP6_ROOT "" CACHE PATH "A conda prefix with AMD's lib/libamdhip64.so.6, to test on it")
set(TACTUS_HIP7_ROOT "" CACHE PATH "Debian sid's libamdhip64-7 and libhsa-runtime-dev, unpacked")
if(NOT TACTUS_HIP7_ROOT OR NOT EXISTS "${TACTUS_HIP7_ROOT}/usr/include/hsa/hsa_ext_amd.h")
  tactus_leave_out("the tests on AMD's own HIP" "no HSA headers in TACTUS_HIP7_ROOT")
  return()
endif()
if(TACTUS_SANITIZE)
  return() # AMD's runtime is not instrumented, and its work-items here run on fibers.
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tactus_sim_hsa SHARED ${sources})
target_compile_features(tactus_sim_hsa PRIVATE cxx_std_20)
target_compile_definitions(tactus_sim_hsa PRIVATE "TACTUS_KERNEL_DIR=\"${PROJECT_BINARY_DIR}/share/tactus/kernels\"")
target_compile_options(tactus_sim_hsa PRIVATE -O1 -g1) # Quicker to build.
target_include_directories(tactus_sim_hsa SYSTEM PRIVATE "${TACTUS_HIP7_ROOT}/usr/include")
target_link_libraries(tactus_sim_hsa PRIVATE Tactus::headers Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(tactus_sim_hsa PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/hsa.map")
set_target_properties(tactus_sim_hsa PROPERTIES OUTPUT_NAME hsa-runtime64 SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/sim/hsa")
