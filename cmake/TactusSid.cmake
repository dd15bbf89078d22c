# Programs that run on a vendor's runtime from Debian sid, which .ci/sid.sh has unpacked into a
# folder together with the C library that it needs.
include_guard(GLOBAL)

find_program(TACTUS_PATCHELF patchelf)

# tactus_sid_copy(<out> <target> <root>)
#
# Builds a copy of the program <target>, beside it, that uses the dynamic linker and the libraries
# under <root>, and sets <out> to its path. Starting the program through that linker would not do,
# since some start themselves again from /proc/self/exe. The search path is in the copy, not in the
# environment, so the system's own programs still work as its children.
function(tactus_sid_copy out target root)
  if(NOT TACTUS_PATCHELF)
    message(FATAL_ERROR "Tactus: running ${target} on ${root} takes patchelf")
  endif()
  cmake_path(GET root FILENAME suffix)
  get_target_property(name ${target} OUTPUT_NAME)
  if(NOT name)
    set(name ${target})
  endif()
  set(copy "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}.${suffix}")
  set(${out} "${copy}" PARENT_SCOPE)
  if(TARGET ${target}.${suffix})
    return()
  endif()
  set(libraries "${root}/usr/lib/x86_64-linux-gnu")
  # Unlike a RUNPATH, an RPATH also serves the libraries that the program opens.
  add_custom_command(OUTPUT "${copy}"
    COMMAND "${TACTUS_PATCHELF}" --set-interpreter "${libraries}/ld-linux-x86-64.so.2"
      --output "${copy}" $<TARGET_FILE:${target}>
    COMMAND "${TACTUS_PATCHELF}" --force-rpath --add-rpath "${libraries}" "${copy}"
    DEPENDS ${target} VERBATIM)
  add_custom_target(${target}.${suffix} ALL DEPENDS "${copy}")
endfunction()
