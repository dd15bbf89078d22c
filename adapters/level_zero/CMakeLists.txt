if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.22)
  project(tactus_adapter_level_zero C)
  include(../../cmake/TactusAdapterAlone.cmake)
endif()

if(NOT TARGET tactus_level_zero_headers)
  tactus_leave_out("the Level Zero adapter" "level_zero/ze_api.h was not found")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
tactus_add_adapter(level_zero ${sources})
target_link_libraries(tactus_adapter_level_zero PRIVATE tactus_level_zero_headers)
