if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.22)
  project(tactus_adapter_opencl C)
  include(../../cmake/TactusAdapterAlone.cmake)
endif()

if(NOT TARGET tactus_opencl_headers)
  tactus_leave_out("the OpenCL adapter" "CL/cl.h was not found (Debian: opencl-c-headers)")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
tactus_add_adapter(opencl ${sources})
target_link_libraries(tactus_adapter_opencl PRIVATE tactus_opencl_headers)
