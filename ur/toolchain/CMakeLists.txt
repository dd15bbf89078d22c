# The folder that icpx gets with -B.
foreach(name fatbinary find.sh ptxas sycl-post-link)
  configure_file(${name} "${PROJECT_BINARY_DIR}/libexec/tactus/${name}" COPYONLY)
endforeach()
install(PROGRAMS fatbinary ptxas sycl-post-link DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/tactus")
install(FILES find.sh DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/tactus")
