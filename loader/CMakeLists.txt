add_library(tactus SHARED
  backend.c backlog.c clock_map.c command.c device.c device_clock.c device_list.c device_work.c
  enqueue.c error.c event.c event_pool.c graph.c graph_dot.c graph_finalize.c graph_node.c
  graph_record.c graph_replay.c handle.c image.c kernel.c lane.c launch.c lock.c memory.c
  observer.c process.c program.c progress.c queue.c schedule.c selector.c service.c settings.c
  timeline.c worker.c)
add_library(Tactus::tactus ALIAS tactus)
target_include_directories(tactus PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(tactus PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
target_compile_options(tactus PRIVATE -fno-semantic-interposition -fno-plt)
# nodelete: its threads outlive a dlclose.
target_link_options(tactus PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/tactus.map)
set_target_properties(tactus PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/tactus.map)
tactus_optimize_across_files(tactus)
