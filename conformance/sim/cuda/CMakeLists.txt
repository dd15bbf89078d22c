if(NOT TARGET tactus_cuda_headers)
  tactus_leave_out("the simulated CUDA driver" "cuda.h was not found")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tactus_sim_cuda SHARED ${sources} ../core/launch.c)
target_link_libraries(tactus_sim_cuda
  PRIVATE tactus_sim tactus_host_module tactus_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(tactus_sim_cuda PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic)
set_target_properties(tactus_sim_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
