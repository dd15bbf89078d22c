# The simulated drivers: test equipment, never installed.
set(TACTUS_SIM_DIR "${PROJECT_BINARY_DIR}/lib/sim" CACHE INTERNAL "Where the simulated drivers are")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${TACTUS_SIM_DIR}")

add_library(tactus_sim SHARED core/call.c core/device.c core/executor.c core/handle.c core/memory.c
  core/support.c core/trap.c)
target_include_directories(tactus_sim PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(tactus_sim PRIVATE Threads::Threads)
# Its threads outlive any dlclose.
target_link_options(tactus_sim PRIVATE LINKER:-z,nodelete)

add_library(tactus_sim_clock OBJECT core/host_clock.c)
target_link_libraries(tactus_sim_clock PUBLIC tactus_sim ${CMAKE_DL_LIBS})

add_subdirectory(cuda)
add_subdirectory(cupti)
add_subdirectory(hip)
add_subdirectory(level_zero)
