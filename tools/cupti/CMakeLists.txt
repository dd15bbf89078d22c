# CUPTI's and NVTX's headers come with the CUDA toolkit, or from the wheels that scripts/setup gets.
set(places "${tactus_cache}/tactus/cupti/nvidia/cu13")
foreach(toolkit $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda)
  list(APPEND places "${toolkit}" "${toolkit}/extras/CUPTI")
endforeach()
tactus_find_vendor_headers(cupti cupti_activity.h HINTS ${places})
tactus_find_vendor_headers(nvtx nvtx3/nvToolsExt.h HINTS ${places})

if(TARGET tactus_cupti_headers)
  file(STRINGS "${TACTUS_CUPTI_INCLUDE_DIR}/cupti_activity.h" is_13 REGEX CUpti_ActivityKernel10
    LIMIT_COUNT 1)
endif()
if(NOT TARGET tactus_cuda_headers OR NOT is_13)
  tactus_leave_out("exact times on CUDA" "cuda.h or CUPTI 13's cupti_activity.h was not found")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tactus_cupti SHARED ${sources} "${PROJECT_SOURCE_DIR}/loader/format/clock_map.c")
target_include_directories(tactus_cupti PRIVATE .. "${PROJECT_SOURCE_DIR}/adapters/common")
target_link_libraries(tactus_cupti PRIVATE Tactus::headers tactus_settings tactus_cuda_headers
  tactus_cupti_headers Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(tactus_cupti PRIVATE LINKER:-z,defs LINKER:-z,nodelete)
tactus_optimize_across_files(tactus_cupti)
install(TARGETS tactus_cupti DESTINATION "${CMAKE_INSTALL_LIBDIR}")
