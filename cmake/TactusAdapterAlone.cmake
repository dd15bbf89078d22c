# Stands in for the top CMakeLists.txt when one adapter is built alone, against an installed Tactus:
#
#   cmake -S adapters/cuda -B build-cuda -DCMAKE_PREFIX_PATH=PREFIX
#   cmake --build build-cuda
#   cmake --install build-cuda --prefix PREFIX
#
# The including project has the name of the adapter's target.
find_package(Tactus 1 REQUIRED)

set(TACTUS_REQUIRE_ALL ON CACHE BOOL "")
include("${CMAKE_CURRENT_LIST_DIR}/TactusTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/TactusVendorHeaders.cmake")
add_subdirectory("${CMAKE_CURRENT_LIST_DIR}/../adapters/common" common EXCLUDE_FROM_ALL)

cmake_language(DEFER CALL install TARGETS ${PROJECT_NAME} DESTINATION "${Tactus_ADAPTER_DIR}")
