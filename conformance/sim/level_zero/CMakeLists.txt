if(NOT TARGET tactus_level_zero_headers OR NOT TARGET tactus_opencl_headers)
  tactus_leave_out("the simulated Level Zero driver" "level_zero/ze_api.h or CL/cl.h was not found")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tactus_sim_level_zero MODULE ${sources} ../core/launch.c)
target_link_libraries(tactus_sim_level_zero PRIVATE tactus_sim tactus_host_module
  tactus_level_zero_headers tactus_opencl_headers Threads::Threads ${CMAKE_DL_LIBS})
# Its functions have the names of the loader's, and must not be mistaken for them.
target_link_options(tactus_sim_level_zero PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic)
set_target_properties(tactus_sim_level_zero PROPERTIES OUTPUT_NAME ze_sim)
