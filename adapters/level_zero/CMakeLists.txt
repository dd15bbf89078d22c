if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.22)
  project(tactus_adapter_level_zero C)
  include(../../cmake/TactusAdapterAlone.cmake)
endif()

if(NOT TARGET tactus_level_zero_headers)
  tactus_leave_out("the Level Zero adapter" "level_zero/ze_api.h was not found")
  return()
endif()

tactus_add_adapter(level_zero adapter.c clock.c command.c detour.c device.c driver.c event.c
  graph.c info.c kernel.c lane.c list.c memory.c program.c signature.c transfer.c)
target_link_libraries(tactus_adapter_level_zero PRIVATE tactus_level_zero_headers)
