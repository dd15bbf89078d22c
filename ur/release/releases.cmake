# Finds the UR headers of each oneAPI release: in TACTUS_ONEAPI_ROOT or beside icpx, and among those
# that scripts/get-oneapi has fetched. Sets `releases` to those found, oldest first, and
# headers_<release> to a folder that has only their two files; `oneapi` to the prefix, if any, and
# `oneapi_release` to its release, if that is known.
set(TACTUS_ONEAPI_ROOT "" CACHE PATH "The oneAPI prefix that holds include/ and bin/icpx")

# A layout is named after its first release, and known by a digest of its list of functions.
set(known_releases 2025.3 2026.0 2026.1 2026.2)
set(release_of_dbf557c4df47 2025.3)
set(release_of_e29de56275a9 2026.0)
set(release_of_b13e45be1581 2026.1)
set(release_of_bb684669c4ca 2026.2)

set(oneapi "${TACTUS_ONEAPI_ROOT}")
find_program(icpx icpx NO_CACHE)
if(NOT oneapi AND icpx)
  file(REAL_PATH "${icpx}" icpx)
  cmake_path(GET icpx PARENT_PATH oneapi)
  cmake_path(GET oneapi PARENT_PATH oneapi)
endif()

set(releases "")
set(oneapi_release "")
file(GLOB fetched CONFIGURE_DEPENDS "${tactus_cache}/tactus/oneapi-releases/2*")
foreach(prefix IN LISTS oneapi fetched)
  unset(folder)
  find_path(folder ur_api_funcs.def PATHS "${prefix}/include" PATH_SUFFIXES unified-runtime sycl
    NO_DEFAULT_PATH NO_CACHE)
  if(NOT folder)
    continue()
  endif()
  file(STRINGS "${folder}/ur_api_funcs.def" functions REGEX "^_UR_API")
  string(MD5 digest "${functions}")
  string(SUBSTRING "${digest}" 0 12 digest)
  set(release "${release_of_${digest}}")
  if(prefix STREQUAL oneapi)
    set(oneapi_release "${release}")
  endif()
  if(NOT release OR release IN_LIST releases)
    continue()
  endif()
  list(APPEND releases ${release})

  # oneAPI's folder also has OpenCL's headers and others. C11 lacks the attribute's syntax.
  set(headers_${release} "${CMAKE_CURRENT_BINARY_DIR}/include/${release}")
  foreach(name ur_api.h ur_api_funcs.def)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${folder}/${name}")
    file(READ "${folder}/${name}" text)
    string(REPLACE "[[deprecated]]" "" text "${text}")
    file(WRITE "${headers_${release}}/${name}.new" "${text}")
    file(COPY_FILE "${headers_${release}}/${name}.new" "${headers_${release}}/${name}"
      ONLY_IF_DIFFERENT)
  endforeach()
endforeach()
list(SORT releases)
