if(NOT TARGET tactus_sim_cuda OR NOT TARGET tactus_cupti)
  return()
endif()

add_library(tactus_sim_cupti SHARED activity.c callbacks.c)
target_link_libraries(tactus_sim_cupti PRIVATE
  tactus_sim tactus_sim_cuda tactus_cuda_headers tactus_cupti_headers Threads::Threads)
target_link_options(tactus_sim_cupti PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic)
set_target_properties(tactus_sim_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION 13)
