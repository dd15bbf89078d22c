# Defines tactus_adapter_<backend> from the stream adapter and the sources that follow, against the
# vendor.h of the calling folder and the target tactus_<backend>_headers.
include_guard(GLOBAL)

function(tactus_add_stream_adapter backend)
  file(GLOB shared CONFIGURE_DEPENDS "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/*.c")
  tactus_add_adapter(${backend} ${shared} ${ARGN})
  target_include_directories(tactus_adapter_${backend} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(tactus_adapter_${backend} PRIVATE tactus_${backend}_headers)
  tactus_optimize_across_files(tactus_adapter_${backend})
endfunction()
