# Finds the vendors' headers. Drivers are opened at run time, so no library is looked for.
#
# Defines the interface targets tactus_cuda_headers, tactus_hip_headers, tactus_level_zero_headers
# and tactus_opencl_headers, each only where its headers exist. To choose a folder, set
# TACTUS_CUDA_INCLUDE_DIR, TACTUS_HIP_INCLUDE_DIR, TACTUS_LEVEL_ZERO_INCLUDE_DIR or
# TACTUS_OPENCL_INCLUDE_DIR.
include_guard(GLOBAL)

function(tactus_find_vendor_headers vendor header)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "HINTS;PATHS;DEFINITIONS")
  string(TOUPPER "TACTUS_${vendor}_INCLUDE_DIR" directory)
  find_path(${directory} ${header} HINTS ${arg_HINTS} PATHS ${arg_PATHS} PATH_SUFFIXES include
    DOC "The folder that holds ${header}")
  if(EXISTS "${${directory}}/${header}")
    add_library(tactus_${vendor}_headers INTERFACE)
    target_include_directories(tactus_${vendor}_headers SYSTEM INTERFACE "${${directory}}")
    target_compile_definitions(tactus_${vendor}_headers INTERFACE ${arg_DEFINITIONS})
  endif()
endfunction()

# Where scripts/setup puts what the distribution does not package.
set(tactus_cache "$ENV{XDG_CACHE_HOME}")
if(NOT tactus_cache)
  set(tactus_cache "$ENV{HOME}/.cache")
endif()

# The downloaded cuda.h comes first: it is only there when the machine's is missing or too old.
tactus_find_vendor_headers(cuda cuda.h
  HINTS "${tactus_cache}/tactus/cuda/nvidia/cu13" $ENV{CUDA_HOME} $ENV{CUDA_PATH}
    /usr/local/cuda)
tactus_find_vendor_headers(hip hip/hip_runtime_api.h
  HINTS $ENV{ROCM_PATH} PATHS /opt/rocm
  DEFINITIONS __HIP_PLATFORM_AMD__)
tactus_find_vendor_headers(level_zero level_zero/ze_api.h)
tactus_find_vendor_headers(opencl CL/cl.h
  DEFINITIONS CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_2_APIS)
