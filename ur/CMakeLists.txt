# The Unified Runtime plugins: one implementation, linked once for each backend.
set(TACTUS_ONEAPI_ROOT "" CACHE PATH "The oneAPI prefix that holds include/ur_api.h and bin/icpx")

set(oneapi "${TACTUS_ONEAPI_ROOT}")
if(NOT oneapi)
  find_program(icpx icpx NO_CACHE)
  if(NOT icpx)
    tactus_leave_out("the UR plugins for SYCL" "no icpx on PATH, and TACTUS_ONEAPI_ROOT is not set")
    return()
  endif()
  file(REAL_PATH "${icpx}" icpx)
  cmake_path(GET icpx PARENT_PATH oneapi)
  cmake_path(GET oneapi PARENT_PATH oneapi)
endif()

# Only these two files go on the include path: oneAPI's folder also has OpenCL's headers and others.
# The attribute is removed because C11 lacks its syntax.
set(headers "${CMAKE_CURRENT_BINARY_DIR}/include")
foreach(name ur_api.h ur_api_funcs.def)
  find_file(found_${name} ${name} PATHS "${oneapi}/include" "${oneapi}/include/sycl"
    NO_DEFAULT_PATH NO_CACHE)
  if(NOT found_${name})
    tactus_leave_out("the UR plugins for SYCL" "${oneapi}/include has no ${name}")
    return()
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${found_${name}}")
  file(READ "${found_${name}}" text)
  string(REPLACE "[[deprecated]]" "" text "${text}")
  file(WRITE "${headers}/${name}.new" "${text}")
  file(COPY_FILE "${headers}/${name}.new" "${headers}/${name}" ONLY_IF_DIFFERENT)
endforeach()

set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
try_compile(TACTUS_ONEAPI_KNOWN "${CMAKE_CURRENT_BINARY_DIR}/probe"
  "${CMAKE_CURRENT_SOURCE_DIR}/release.c"
  CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${headers};${PROJECT_SOURCE_DIR}/include")
if(NOT TACTUS_ONEAPI_KNOWN)
  tactus_leave_out("the UR plugins for SYCL" "${oneapi} is a release that ur/release.c does not know")
  return()
endif()

add_library(tactus_ur_headers INTERFACE)
target_include_directories(tactus_ur_headers SYSTEM INTERFACE "${headers}")
target_include_directories(tactus_ur_headers INTERFACE "${PROJECT_SOURCE_DIR}/include")
set_target_properties(tactus_ur_headers PROPERTIES ONEAPI_ROOT "${oneapi}")

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/backend\\.c$")
add_library(tactus_ur_objects OBJECT ${sources})
# An entry point with a misspelt name would otherwise count as not implemented.
target_compile_options(tactus_ur_objects PRIVATE -Wmissing-prototypes)
target_link_libraries(tactus_ur_objects PUBLIC tactus tactus_ur_headers Threads::Threads ${CMAKE_DL_LIBS})

include(GNUInstallDirs)
add_custom_target(tactus_ur)
foreach(backend cuda hip level_zero opencl)
  set(plugin ur_adapter_${backend})
  string(TOUPPER "UR_BACKEND_${backend}" id)
  add_library(${plugin} MODULE backend.c)
  target_compile_definitions(${plugin} PRIVATE BACKEND_NAME="${backend}" BACKEND_ID=${id})
  target_link_libraries(${plugin} PRIVATE tactus_ur_objects)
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

configure_file(fatbinary "${PROJECT_BINARY_DIR}/libexec/tactus/fatbinary" COPYONLY)
install(PROGRAMS fatbinary DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/tactus")
