add_executable(tactus-timeline timeline.c)
target_link_libraries(tactus-timeline PRIVATE tactus tactus_kernels)

# Takes the headers alone, and finds the library at run time.
add_executable(tactus-dlopen dlopen.c)
target_include_directories(tactus-dlopen PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(tactus-dlopen PRIVATE ${CMAKE_DL_LIBS})
