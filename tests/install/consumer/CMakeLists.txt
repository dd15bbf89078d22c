# A user's project: the timeline example and its host kernels, copied beside this file. It takes
# Tactus from the repository at TACTUS_URL if that is given, and else finds an installed one.
cmake_minimum_required(VERSION 3.22)
project(Consumer C)

if(TACTUS_URL)
  include(FetchContent)
  FetchContent_Declare(Tactus GIT_REPOSITORY "${TACTUS_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(Tactus)
else()
  find_package(Tactus 1.0 REQUIRED)
endif()

add_library(suite MODULE suite.c)
target_link_libraries(suite PRIVATE Tactus::headers)
set_target_properties(suite PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY share/tactus/kernels)

add_executable(timeline timeline.c kernels.c rocm_compiler.c)
target_link_libraries(timeline PRIVATE Tactus::tactus ${CMAKE_DL_LIBS})
set_target_properties(timeline PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
add_dependencies(timeline suite)
