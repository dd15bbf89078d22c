# `cpack`, run in the build folder, makes a .deb of the installed tree. It needs dpkg-dev and file.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME tactus)
set(CPACK_PACKAGE_VENDOR "The Tactus project")
set(CPACK_PACKAGE_DESCRIPTION
  "Runs work on NVIDIA, AMD and Intel GPUs, OpenCL devices and the host, and says when each
piece was submitted, started and ended. This package has the library, its adapters and
headers, and the tools.")
set(CPACK_STRIP_FILES ON)
if(NOT CPACK_PACKAGE_CONTACT)
  set(CPACK_PACKAGE_CONTACT "${CPACK_PACKAGE_VENDOR}")
endif()

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# Drivers are opened at run time, and a missing one costs only its own backend.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
  "libcuda1, libamdhip64-7 | libamdhip64-6, libze1, ocl-icd-libopencl1")

include(CPack)
