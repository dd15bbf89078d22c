include(TactusKernels)

tactus_add_kernels(tactus_suite_kernels suite SOURCE suite.c HEADERS portable.h suite.h)

# Only the conformance suite runs these.
if(TACTUS_BUILD_TESTS)
  set(headers portable.h atomics.h atomic_targets.h)
  add_custom_target(tactus_atomics_kernels)
  foreach(bits 32 64)
    tactus_add_kernels(tactus_atomics_int${bits} atomics_int${bits} SOURCE atomics.c
      HEADERS ${headers} DEFINITIONS ATOMICS_BITS=${bits} ATOMICS_FLOAT=0)
    tactus_add_kernels(tactus_atomics_float${bits} atomics_float${bits} SOURCE atomics.c
      HEADERS ${headers} DEFINITIONS ATOMICS_BITS=${bits} ATOMICS_FLOAT=1)
    add_dependencies(tactus_atomics_kernels tactus_atomics_int${bits} tactus_atomics_float${bits})
  endforeach()
  tactus_add_kernels(tactus_atomics_message atomics_message SOURCE atomics_message.c
    HEADERS ${headers} DEFINITIONS ATOMICS_BITS=32 ATOMICS_FLOAT=0)
  add_dependencies(tactus_atomics_kernels tactus_atomics_message)
endif()

add_library(tactus_kernels STATIC kernels.c rocm_compiler.c)
target_include_directories(tactus_kernels PUBLIC . "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(tactus_kernels PUBLIC tactus PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(tactus_kernels tactus_suite_kernels)
