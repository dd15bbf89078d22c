option(TACTUS_FUZZ "Build the libFuzzer targets (needs CMAKE_C_COMPILER=clang)" OFF)
if(TACTUS_FUZZ AND NOT CMAKE_C_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "TACTUS_FUZZ needs clang: use a new build folder and -DCMAKE_C_COMPILER=clang")
endif()

add_custom_target(fuzzers)

# tactus_add_fuzzer(name SOURCES file... [LIBRARIES target...] [DICTIONARY file] [RUNS count])
# With TACTUS_FUZZ, builds a libFuzzer program under ASan and UBSan as part of the target `fuzzers`,
# and registers a short run with the label `fuzz`. Only SOURCES are instrumented, so list the code
# under test there. Without it they are only compiled, which keeps them building and linted.
function(tactus_add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "DICTIONARY;RUNS" "SOURCES;LIBRARIES")
  if(TACTUS_FUZZ)
    add_executable(${name} ${arg_SOURCES})
    set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
    target_compile_options(${name} PRIVATE ${sanitizers})
    target_link_options(${name} PRIVATE ${sanitizers})
    add_dependencies(fuzzers ${name})

    if(NOT arg_RUNS)
      set(arg_RUNS 100000)
    endif()
    set(flags -seed=1 -runs=${arg_RUNS} -max_total_time=10)
    if(arg_DICTIONARY)
      cmake_path(ABSOLUTE_PATH arg_DICTIONARY)
      list(APPEND flags "-dict=${arg_DICTIONARY}")
    endif()
    add_test(NAME ${name} COMMAND ${name} ${flags})
    set_tests_properties(${name} PROPERTIES LABELS fuzz TIMEOUT 120)
  else()
    add_library(${name} OBJECT ${arg_SOURCES})
  endif()
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/loader")
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
endfunction()

tactus_add_fuzzer(selector_fuzz
  SOURCES selector_fuzz.c "${PROJECT_SOURCE_DIR}/loader/format/selector.c"
  "${PROJECT_SOURCE_DIR}/loader/base/span.c" DICTIONARY selector.dict)

if(TARGET tactus_ur_headers)
  tactus_add_fuzzer(ur_metadata_fuzz SOURCES ur_metadata_fuzz.c "${PROJECT_SOURCE_DIR}/ur/metadata.c"
    LIBRARIES tactus_ur_headers DICTIONARY ur_metadata.dict)
endif()
set(image_sources base/error.c base/settings.c base/span.c format/image.c)
list(TRANSFORM image_sources PREPEND "${PROJECT_SOURCE_DIR}/loader/")
tactus_add_fuzzer(image_fuzz SOURCES image_fuzz.c ${image_sources} DICTIONARY image.dict)
target_include_directories(image_fuzz PRIVATE "${PROJECT_SOURCE_DIR}/include")
