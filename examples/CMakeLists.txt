add_executable(tactus-timeline timeline.c)
target_link_libraries(tactus-timeline PRIVATE tactus tactus_kernels)

# Takes the headers alone, and finds the library at run time.
add_executable(tactus-dlopen dlopen.c)
target_link_libraries(tactus-dlopen PRIVATE Tactus::headers ${CMAKE_DL_LIBS})
