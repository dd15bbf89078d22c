# Lowest first. A file calls only its own layer and those below; scripts/layers checks that.
set(layers base format device command engine queue resource graph api)
list(TRANSFORM layers APPEND "/*.c" OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})

add_library(tactus SHARED ${sources} ../adapters/common/workers.c)
target_compile_definitions(tactus PRIVATE WORKER_NAME="tactus-worker")
add_library(Tactus::tactus ALIAS tactus)
target_include_directories(tactus PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(tactus PRIVATE .)
target_link_libraries(tactus PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
target_compile_options(tactus PRIVATE -fno-semantic-interposition -fno-plt)
# nodelete: its threads outlive a dlclose.
target_link_options(tactus PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/tactus.map)
set_target_properties(tactus PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/tactus.map)
tactus_optimize_across_files(tactus)

# For the tools, which read settings as the loader does.
add_library(tactus_settings STATIC EXCLUDE_FROM_ALL base/settings.c base/span.c)
target_include_directories(tactus_settings PUBLIC .)
