# `tactus run` and `tactus sycl-flags`, and what icpx makes for NVIDIA with the latter's options.
find_package(Python3 COMPONENTS Interpreter)
if(NOT TARGET tactus_command OR NOT Python3_FOUND)
  return()
endif()
add_test(NAME ur_plugins_test
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/plugins_test.py")
set_tests_properties(ur_plugins_test PROPERTIES TIMEOUT 120
  ENVIRONMENT "TACTUS_BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli")

find_path(TACTUS_CUDA_TOOLKIT bin/ptxas HINTS $ENV{CUDA_PATH} $ENV{CUDA_HOME} /usr/local/cuda
  DOC "The CUDA toolkit with which the tests compile SYCL for NVIDIA")
if(NOT EXISTS "${TACTUS_CUDA_TOOLKIT}/bin/ptxas" OR NOT EXISTS "${oneapi}/bin/icpx"
    OR NOT TARGET tactus_sim_cuda)
  tactus_leave_out("the tests of compiling for NVIDIA" "they need icpx and TACTUS_CUDA_TOOLKIT")
  return()
endif()

set(images "${CMAKE_CURRENT_BINARY_DIR}/images")
file(GLOB toolchain "${PROJECT_SOURCE_DIR}/ur/toolchain/*")
add_custom_command(OUTPUT images/several.so
  DEPENDS toolchain_images.sh toolchain_kernels.cpp ${toolchain} tactus_command
  COMMAND "${CMAKE_COMMAND}" -E env "CUDA_PATH=${TACTUS_CUDA_TOOLKIT}"
    "${CMAKE_CURRENT_SOURCE_DIR}/toolchain_images.sh" "${oneapi}/bin/icpx"
    $<TARGET_FILE:tactus_command> "${images}"
  VERBATIM)
add_custom_target(ur_images DEPENDS images/several.so)
tactus_add_test(ur_images_test SOURCES images_test.c LIBRARIES ur_client ${CMAKE_DL_LIBS}
  ENVIRONMENT "${cuda_plugin}" "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:tactus_sim_cuda>"
    "IMAGES=${images}")
add_dependencies(ur_images_test ur_images tactus_adapter_cuda tactus_sim_cuda)
