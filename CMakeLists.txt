cmake_minimum_required(VERSION 3.22)
project(Tactus VERSION 1.1.0 LANGUAGES C
  DESCRIPTION "One small C ABI over CUDA, HIP, Level Zero and OpenCL, with times that are right")

# A project that includes this one gets only the loader and the adapters, unless it asks for more.
option(TACTUS_BUILD_TOOLS "Build the tactus command, tracing, the UR plugins and the examples"
  ${PROJECT_IS_TOP_LEVEL})
option(TACTUS_BUILD_TESTS "Build the tools, the conformance suite, the simulated drivers and the tests"
  ${PROJECT_IS_TOP_LEVEL})

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(TactusTargets)
include(TactusVendorHeaders)

# For what must not link to the loader: adapters, host kernels, and programs that dlopen it.
add_library(tactus_headers INTERFACE)
add_library(Tactus::headers ALIAS tactus_headers)
target_include_directories(tactus_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

add_subdirectory(loader)
add_subdirectory(adapters/common)
set(tactus_adapters "")
foreach(backend host cuda hip level_zero opencl)
  add_subdirectory(adapters/${backend})
  if(TARGET tactus_adapter_${backend})
    list(APPEND tactus_adapters tactus_adapter_${backend})
  endif()
endforeach()
if(NOT PROJECT_IS_TOP_LEVEL)
  # Nothing links to an adapter, so building one program of that project would pass them over.
  add_dependencies(tactus ${tactus_adapters})
endif()

if(TACTUS_BUILD_TOOLS OR TACTUS_BUILD_TESTS)
  add_subdirectory(conformance/kernels)
  add_subdirectory(tools)
  add_subdirectory(ur)
  add_subdirectory(examples)
endif()

if(TACTUS_BUILD_TESTS)
  enable_language(CXX)
  enable_testing()
  add_subdirectory(conformance/harness)
  add_subdirectory(conformance/sim)
  add_subdirectory(conformance)
  add_subdirectory(tests)
endif()

include(TactusInstall)
if(PROJECT_IS_TOP_LEVEL)
  include(TactusPackage)
endif()
