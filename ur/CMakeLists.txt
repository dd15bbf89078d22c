# The Unified Runtime plugins: one implementation, linked once for each backend. Each plugin serves
# every oneAPI release whose headers are here.
add_subdirectory(toolchain)
include(release/releases.cmake)
if(NOT releases)
  tactus_leave_out("the UR plugins for SYCL" "no oneAPI headers: scripts/get-oneapi fetches them")
  return()
endif()
foreach(release IN LISTS known_releases)
  if(NOT release IN_LIST releases)
    tactus_leave_out("oneAPI ${release} in the UR plugins" "scripts/get-oneapi fetches its headers")
  endif()
endforeach()
enable_language(CXX)

# All but two files use only what the releases share, and are compiled once.
list(GET releases 0 oldest)
add_library(tactus_ur_headers INTERFACE)
target_include_directories(tactus_ur_headers SYSTEM INTERFACE "${headers_${oldest}}")
target_include_directories(tactus_ur_headers INTERFACE "${PROJECT_SOURCE_DIR}/include")
set_target_properties(tactus_ur_headers PROPERTIES
  ONEAPI_ROOT "${oneapi}" ONEAPI_RELEASE "${oneapi_release}" RELEASES "${releases}")

# An entry point with a misspelt name would otherwise count as not implemented.
add_compile_options($<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>)
# Each launch zeroes a few structs. GCC's generic tuning does that with "rep stos", which starts slowly.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_compile_options(-mtune=icelake-server)
endif()
include_directories(.)
file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
list(FILTER sources EXCLUDE REGEX "/backend\\.c$")
add_library(tactus_ur_objects OBJECT ${sources} release/getters.c release/stand_aside.c)
set_target_properties(tactus_ur_objects PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_link_libraries(tactus_ur_objects
  PUBLIC tactus tactus_ur_headers Threads::Threads ${CMAKE_DL_LIBS})

set(layouts "")
foreach(release IN LISTS releases)
  string(REPLACE "." "0" number ${release})
  add_library(tactus_ur_${number} OBJECT release/layout.c release/shims.c)
  target_compile_definitions(tactus_ur_${number} PRIVATE RELEASE=${number} RELEASE_NAME="${release}")
  target_include_directories(tactus_ur_${number} SYSTEM PRIVATE "${headers_${release}}")
  target_link_libraries(tactus_ur_${number} PRIVATE tactus_headers)
  list(APPEND layouts tactus_ur_${number})
endforeach()

add_custom_target(tactus_ur)
foreach(backend cuda hip level_zero opencl)
  set(plugin ur_adapter_${backend})
  string(TOUPPER "UR_BACKEND_${backend}" id)
  add_library(${plugin} MODULE backend.c)
  target_compile_definitions(${plugin} PRIVATE BACKEND_NAME="${backend}" BACKEND_ID=${id})
  target_link_libraries(${plugin} PRIVATE tactus_ur_objects ${layouts})
  # Never unloaded: Tactus's threads may still call back after the UR loader has closed it.
  target_link_options(${plugin} PRIVATE LINKER:-z,defs LINKER:-z,nodelete)
  set_target_properties(${plugin} PROPERTIES SUFFIX .so.0 INSTALL_RPATH "$ORIGIN/../.."
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tactus/ur")
  install(TARGETS ${plugin} LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/tactus/ur")
  add_dependencies(tactus_ur ${plugin})
endforeach()

# The UR loader takes every adapter that a folder on its search path has, so those that hide none of
# Intel's have a folder of their own. It is as deep as the other, for the plugins' run path.
set(added "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tactus/ur-added")
file(MAKE_DIRECTORY "${added}")
foreach(name libur_adapter_cuda.so.0 libur_adapter_hip.so.0)
  file(CREATE_LINK "../ur/${name}" "${added}/${name}" SYMBOLIC)
endforeach()
install(DIRECTORY "${added}" DESTINATION "${CMAKE_INSTALL_LIBDIR}/tactus")

# For OpenCL interop, the SYCL runtime finds the adapter by this soname and looks up clRetain* in
# it. An auxiliary library takes part in that look-up, and may be absent.
target_link_options(ur_adapter_opencl PRIVATE
  LINKER:-soname,libur_adapter_opencl.so.0 LINKER:--auxiliary,libOpenCL.so.1)
