add_subdirectory(cupti)

find_path(TACTUS_JANSSON_INCLUDE_DIR jansson.h)
find_library(TACTUS_JANSSON_LIBRARY jansson)
if(NOT TACTUS_JANSSON_INCLUDE_DIR OR NOT TACTUS_JANSSON_LIBRARY)
  tactus_leave_out("the tactus command and tracing" "jansson is missing (libjansson-dev)")
  return()
endif()

add_library(tactus_tools_common INTERFACE)
target_include_directories(tactus_tools_common INTERFACE .)
target_include_directories(tactus_tools_common SYSTEM INTERFACE "${TACTUS_JANSSON_INCLUDE_DIR}")
target_link_libraries(tactus_tools_common INTERFACE
  tactus tactus_settings "${TACTUS_JANSSON_LIBRARY}" m)

# The C++ runtime is there for its demangler.
add_library(tactus_trace_writer STATIC trace/demangle.c trace/encoder.c trace/file.c
  trace/kernel_table.c trace/names.c trace/short_name.c trace/writer.c)
target_link_libraries(tactus_trace_writer PUBLIC tactus_tools_common Threads::Threads stdc++)
target_include_directories(tactus_trace_writer PRIVATE "${PROJECT_SOURCE_DIR}/adapters/common")

add_library(tactus_trace MODULE trace/module.c trace/session.c)
target_link_libraries(tactus_trace PRIVATE tactus_trace_writer)
target_link_options(tactus_trace PRIVATE LINKER:-z,defs LINKER:-z,nodelete)
target_compile_definitions(tactus_trace PRIVATE HAS_CUPTI_MODULE=$<TARGET_EXISTS:tactus_cupti>)
if(TARGET tactus_cupti)
  target_link_libraries(tactus_trace PRIVATE tactus_cupti)
endif()
if(TARGET tactus_nvtx_headers)
  target_sources(tactus_trace PRIVATE trace/nvtx.c)
  target_link_libraries(tactus_trace PRIVATE tactus_nvtx_headers)
else()
  tactus_leave_out("NVTX ranges in traces" "nvtx3/nvToolsExt.h was not found")
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c bench/*.c check/*.c report/*.c run/*.c sycl/*.c)
list(FILTER sources EXCLUDE REGEX "/null_adapter\\.c$")
add_executable(tactus_command ${sources} bench/raw/raw.c)
set_target_properties(tactus_command PROPERTIES OUTPUT_NAME tactus)
target_link_libraries(tactus_command PRIVATE
  tactus_trace_writer tactus_kernels tactus_adapter_common)

# The baselines of `tactus bench`, for each vendor whose headers are here.
function(tactus_add_baselines vendor source)
  if(TARGET tactus_${vendor}_headers)
    add_library(tactus_raw_${vendor} OBJECT bench/raw/${source})
    target_include_directories(tactus_raw_${vendor} PRIVATE ${ARGN})
    target_link_libraries(tactus_raw_${vendor} PRIVATE
      tactus_tools_common tactus_adapter_common tactus_${vendor}_headers)
    target_link_libraries(tactus_command PRIVATE tactus_raw_${vendor})
  endif()
endfunction()
tactus_add_baselines(cuda stream.c bench/raw/cuda)
tactus_add_baselines(hip stream.c bench/raw/hip)
tactus_add_baselines(level_zero level_zero.c)
tactus_add_baselines(opencl opencl.c)

tactus_add_adapter(null bench/null_adapter.c)
set_target_properties(tactus_adapter_null PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tactus/bench")
add_dependencies(tactus_command tactus_adapter_null tactus_trace)
