# What every Tactus target shares: language, warnings, sanitizers and the output layout.
include_guard(GLOBAL)

option(TACTUS_WERROR "Treat compiler warnings as errors" OFF)
option(TACTUS_REQUIRE_ALL "Fail, rather than leave a part out, when its headers are missing" OFF)
set(TACTUS_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

include(GNUInstallDirs)
find_package(Threads REQUIRED)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wconversion $<$<BOOL:${TACTUS_WERROR}>:-Werror>)
if(TACTUS_SANITIZE)
  add_compile_options(-fsanitize=${TACTUS_SANITIZE} -fno-sanitize-recover=all
    -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TACTUS_SANITIZE})
endif()

# Says that `part` is not built, and why. An error under TACTUS_REQUIRE_ALL.
function(tactus_leave_out part reason)
  if(TACTUS_REQUIRE_ALL)
    message(FATAL_ERROR "Tactus: cannot build ${part}: ${reason}")
  endif()
  message(STATUS "Tactus: leaving out ${part}: ${reason}")
endfunction()

# For a library through several of whose files an enqueue passes.
function(tactus_optimize_across_files target)
  if(NOT TACTUS_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
    set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
  endif()
endfunction()

# Defines the target tactus_adapter_<backend> from the sources that follow.
function(tactus_add_adapter backend)
  add_library(tactus_adapter_${backend} MODULE ${ARGN})
  target_link_libraries(tactus_adapter_${backend} PRIVATE tactus_adapter_common)
  target_link_options(tactus_adapter_${backend} PRIVATE LINKER:-z,defs)
endfunction()
