# The installed tree. Its parts find each other by relative paths, so it can be moved. The kernels
# and the UR plugins are installed where they are defined, and the simulated drivers never are.
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Tactus")
set(generated "${PROJECT_BINARY_DIR}/package")

set_target_properties(tactus_headers PROPERTIES EXPORT_NAME headers)
install(TARGETS tactus tactus_headers EXPORT Tactus
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(TARGETS ${tactus_adapters} DESTINATION "${CMAKE_INSTALL_LIBDIR}")
install(DIRECTORY include/tactus TYPE INCLUDE)
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/tactus" RENAME copyright)

# Installs `target`, if it is built, in CMAKE_INSTALL_<kind>, with a run path from there to the loader.
function(tactus_install_client target kind)
  if(TARGET ${target})
    file(RELATIVE_PATH to_loader "${CMAKE_INSTALL_FULL_${kind}}" "${CMAKE_INSTALL_FULL_LIBDIR}")
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${to_loader}")
    install(TARGETS ${target} DESTINATION "${CMAKE_INSTALL_${kind}}")
  endif()
endfunction()
tactus_install_client(tactus_trace LIBDIR)
foreach(program tactus_command tactus-cts tactus-timeline)
  tactus_install_client(${program} BINDIR)
endforeach()
if(TARGET tactus_command)
  install(TARGETS tactus_adapter_null DESTINATION "${CMAKE_INSTALL_LIBDIR}/tactus/bench")
  install(FILES tools/tactus.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
endif()

configure_package_config_file(cmake/TactusConfig.cmake.in "${generated}/TactusConfig.cmake"
  INSTALL_DESTINATION "${package_dir}" NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file("${generated}/TactusConfigVersion.cmake"
  COMPATIBILITY SameMajorVersion)
install(EXPORT Tactus NAMESPACE Tactus:: FILE TactusImports.cmake DESTINATION "${package_dir}")
install(FILES "${generated}/TactusConfig.cmake" "${generated}/TactusConfigVersion.cmake"
  DESTINATION "${package_dir}")

file(RELATIVE_PATH to_headers "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/tactus.pc.in "${generated}/tactus.pc" @ONLY)
install(FILES "${generated}/tactus.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
