# Loads and runs host programs, for the host adapter and the simulated drivers.
add_library(tactus_host_module STATIC host_module.c host_runner.c)
target_include_directories(tactus_host_module PUBLIC .)
target_link_libraries(tactus_host_module PUBLIC Tactus::headers PRIVATE ${CMAKE_DL_LIBS})

# What two or more adapters use. Each links its own copy, and takes only the files that it needs.
add_library(tactus_adapter_common STATIC
  host_transfer.c
  strided.c
  support.c
  symbols.c)
target_include_directories(tactus_adapter_common PUBLIC .)
target_link_libraries(tactus_adapter_common PUBLIC Tactus::headers ${CMAKE_DL_LIBS} Threads::Threads)
