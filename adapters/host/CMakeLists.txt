if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.22)
  project(tactus_adapter_host C)
  include(../../cmake/TactusAdapterAlone.cmake)
endif()

tactus_add_adapter(host adapter.c lane.c memory.c program.c task.c ../common/workers.c)
target_compile_definitions(tactus_adapter_host PRIVATE WORKER_NAME="tactus-host")
target_link_libraries(tactus_adapter_host PRIVATE tactus_host_module)
