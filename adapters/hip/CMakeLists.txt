if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.22)
  project(tactus_adapter_hip C)
  include(../../cmake/TactusAdapterAlone.cmake)
endif()

if(NOT TARGET tactus_hip_headers)
  tactus_leave_out("the HIP adapter" "no hip/hip_runtime_api.h")
  return()
endif()

include(../common/stream/stream.cmake)
tactus_add_stream_adapter(hip adapter.c errors.c events.c exit.c metadata.c streams.c
  vendor.c)
