# Builds one kernel source into an image for each backend, with clang alone: no vendor's toolkit is
# needed. A format whose tools are missing is left out.
include_guard(GLOBAL)

set(TACTUS_KERNEL_DIR "${PROJECT_BINARY_DIR}/share/tactus/kernels")
set(TACTUS_AMD_TARGETS gfx90a gfx942 gfx1030 gfx1100 CACHE STRING
  "AMD GPUs to build kernels for, if clang knows them; ROCm compiles for any other at run time")
file(MAKE_DIRECTORY "${TACTUS_KERNEL_DIR}")

# The other LLVM tools must be of clang's own version.
find_program(TACTUS_CLANG clang DOC "The clang that builds the GPU kernels")
if(TACTUS_CLANG)
  execute_process(COMMAND "${TACTUS_CLANG}" -dumpversion OUTPUT_VARIABLE version)
  string(REGEX MATCH "^[0-9]+" version "${version}")
  file(REAL_PATH "${TACTUS_CLANG}" tools)
  cmake_path(GET tools PARENT_PATH tools)
  find_program(TACTUS_LLD NAMES lld lld-${version} HINTS "${tools}")
  find_program(TACTUS_OFFLOAD_BUNDLER NAMES clang-offload-bundler-${version} clang-offload-bundler
    HINTS "${tools}")
  find_program(TACTUS_LLVM_SPIRV NAMES llvm-spirv-${version} llvm-spirv HINTS "${tools}")
endif()

# Sets `out` to those of the remaining arguments that clang knows as processors of `triple`.
function(tactus_known_processors out triple)
  set(known "")
  if(TACTUS_CLANG)
    execute_process(COMMAND "${TACTUS_CLANG}" --target=${triple} -nogpulib --print-supported-cpus
      OUTPUT_VARIABLE listing ERROR_VARIABLE listing)
    foreach(processor IN LISTS ARGN)
      if(listing MATCHES "[ \t]${processor}\n")
        list(APPEND known ${processor})
      endif()
    endforeach()
  endif()
  set(${out} "${known}" PARENT_SCOPE)
endfunction()

# TACTUS_KERNEL_FORMATS lists the formats that clang can build here, by file extension.
set(formats "")
tactus_known_processors(tactus_nvidia_target nvptx64-nvidia-cuda sm_70)
if(tactus_nvidia_target)
  list(APPEND formats ptx)
else()
  tactus_leave_out("the PTX kernels" "no clang with the NVPTX target")
endif()
tactus_known_processors(tactus_amd_targets amdgcn-amd-amdhsa ${TACTUS_AMD_TARGETS})
if(tactus_amd_targets AND TACTUS_LLD AND TACTUS_OFFLOAD_BUNDLER)
  list(APPEND formats hipfb)
else()
  tactus_leave_out("the AMD kernels" "no clang with the AMDGPU target, lld and clang-offload-bundler")
endif()
if(TACTUS_LLVM_SPIRV)
  list(APPEND formats spv)
else()
  tactus_leave_out("the SPIR-V kernels" "no clang with an llvm-spirv of its version")
endif()
set(TACTUS_KERNEL_FORMATS "${formats}" CACHE INTERNAL "")

# Adds the rule that compiles `source` to `image`, in the format that its extension names.
function(tactus_compile_kernels image source definitions headers)
  list(TRANSFORM definitions PREPEND -D)
  set(input -O2 -Wall -Wextra ${definitions} "${source}")
  set(device_only --cuda-device-only -nogpuinc -nogpulib -ffreestanding)
  if(image MATCHES "\\.ptx$")
    # PTX 6.3 for sm_70 is the oldest with memory orders and scopes that every driver since compiles.
    # The empty CUDA path keeps an installed toolkit from changing that.
    set(commands COMMAND "${TACTUS_CLANG}" -x cuda ${device_only} --cuda-gpu-arch=sm_70
      "--cuda-path=${CMAKE_CURRENT_BINARY_DIR}" -Xclang -target-feature -Xclang +ptx63 -S
      ${input} -o "${image}")
  elseif(image MATCHES "\\.hipfb$")
    list(TRANSFORM tactus_amd_targets PREPEND --offload-arch=)
    set(commands COMMAND "${TACTUS_CLANG}" -x hip ${device_only} ${tactus_amd_targets}
      -fvisibility=protected -c ${input} -o "${image}")
  else()
    # llvm-spirv translates unoptimised code only; the driver optimises it.
    cmake_path(GET image STEM bitcode)
    set(commands
      COMMAND "${TACTUS_CLANG}" -x cl -cl-std=CL2.0 --target=spir64 -emit-llvm -c ${input}
        -Xclang -disable-llvm-passes -o ${bitcode}.bc
      COMMAND "${TACTUS_LLVM_SPIRV}" --spirv-max-version=1.1 ${bitcode}.bc -o "${image}")
  endif()
  add_custom_command(OUTPUT "${image}" ${commands} DEPENDS "${source}" ${headers} VERBATIM)
endfunction()

# tactus_add_kernels(<target> <name> SOURCE <file> HEADERS <file>... [DEFINITIONS <NAME=value>...])
#
# Makes <target> build TACTUS_KERNEL_DIR/<name>.{so,cl,ptx,hipfb,spv}, and installs them. The OpenCL
# C image is the definitions, the headers and the source, joined in that order; it is HIP too.
function(tactus_add_kernels target name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" SOURCE "HEADERS;DEFINITIONS")
  list(TRANSFORM arg_HEADERS PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/${arg_SOURCE}")
  set(stem "${TACTUS_KERNEL_DIR}/${name}")
  list(APPEND arg_DEFINITIONS KERNELS_TAG=kernels_of_${name})

  add_library(${target}_host MODULE "${source}")
  target_link_libraries(${target}_host PRIVATE Tactus::headers)
  target_compile_definitions(${target}_host PRIVATE ${arg_DEFINITIONS})
  # Tests make a kernel fault by giving it a null pointer.
  target_compile_options(${target}_host PRIVATE -fno-sanitize=null)
  set_target_properties(${target}_host PROPERTIES PREFIX "" OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY "${TACTUS_KERNEL_DIR}")

  set(lines ${arg_DEFINITIONS})
  list(TRANSFORM lines REPLACE "^([^=]+)=(.*)" "#define \\1 \\2\n")
  list(JOIN lines "" lines)
  file(CONFIGURE OUTPUT ${name}.definitions CONTENT "${lines}" @ONLY)
  set(parts "${CMAKE_CURRENT_BINARY_DIR}/${name}.definitions" ${arg_HEADERS} "${source}")
  add_custom_command(OUTPUT "${stem}.cl"
    COMMAND "${CMAKE_COMMAND}" -E cat ${parts} > "${stem}.cl" DEPENDS ${parts} VERBATIM)

  set(images "${stem}.cl")
  foreach(format IN LISTS TACTUS_KERNEL_FORMATS)
    tactus_compile_kernels("${stem}.${format}" "${source}" "${arg_DEFINITIONS}" "${arg_HEADERS}")
    list(APPEND images "${stem}.${format}")
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${images})
  add_dependencies(${target} ${target}_host)
  install(FILES ${images} $<TARGET_FILE:${target}_host> DESTINATION share/tactus/kernels)
endfunction()
