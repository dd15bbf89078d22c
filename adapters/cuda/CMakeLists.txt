if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.22)
  project(tactus_adapter_cuda C)
  include(../../cmake/TactusAdapterAlone.cmake)
endif()

if(NOT TARGET tactus_cuda_headers)
  tactus_leave_out("the CUDA adapter" "no cuda.h")
  return()
endif()

include(../common/stream/stream.cmake)
tactus_add_stream_adapter(cuda adapter.c build.c errors.c image.c vendor.c)
