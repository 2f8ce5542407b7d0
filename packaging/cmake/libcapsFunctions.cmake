# What a project asks at configure time. The manual's page on builds describes each function.
cmake_policy(VERSION 3.19)
include("${CMAKE_CURRENT_LIST_DIR}/libcapsAsk.cmake")

# Parses a function's arguments into given_TARGETS and the like, with those that all of them take.
macro(_libcaps_parse_arguments first usage one_value_keywords list_keywords)
  cmake_parse_arguments(PARSE_ARGV ${first} given "" "TOOLCHAIN;SNAPSHOT;${one_value_keywords}"
    "TARGETS;${list_keywords}")
  if(given_UNPARSED_ARGUMENTS OR NOT given_TARGETS)
    message(FATAL_ERROR "usage: ${usage} [TOOLCHAIN toolchain | SNAPSHOT file])")
  endif()
  # What find_program did not find, or a variable that is not set, must not mean the default.
  foreach(keyword TOOLCHAIN SNAPSHOT)
    if(keyword IN_LIST ARGV AND NOT given_${keyword})
      message(FATAL_ERROR "libcaps: ${keyword} is '${given_${keyword}}', which names nothing")
    endif()
  endforeach()
  list(TRANSFORM given_WITH PREPEND "--with=")
endmacro()

function(_libcaps_export format output)
  _libcaps_ask(result export --format ${format} ${given_TARGETS} ${given_WITH})
  string(JSON text GET "${result}" text)
  _libcaps_write_if_different("${output}" "${text}")
endfunction()

function(_libcaps_export_all)
  _libcaps_parse_arguments(0 "libcaps_capabilities(TARGETS target... [WITH name...] [HEADER file]"
    HEADER WITH)
  _libcaps_export(cmake "${CMAKE_CURRENT_BINARY_DIR}/libcaps-capabilities.cmake")
  if(given_HEADER)
    get_filename_component(header "${given_HEADER}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
    _libcaps_export(header "${header}")
  endif()
endfunction()

# Sets CAPS_TARGETS, and CAPS_<target>_<key> for each key. A macro, so that they are the caller's.
macro(libcaps_capabilities)
  _libcaps_export_all(${ARGN})
  include("${CMAKE_CURRENT_BINARY_DIR}/libcaps-capabilities.cmake")
endmacro()

# Sets `variable` to the targets that the compiler knows and that have all that WITH names.
function(libcaps_filter_targets variable)
  _libcaps_parse_arguments(1 "libcaps_filter_targets(VAR TARGETS target... [WITH name...]" "" WITH)
  _libcaps_ask(result targets --supported --format cmake ${given_TARGETS} ${given_WITH})
  _libcaps_indexes(indexes "${result}" dropped)
  foreach(index IN LISTS indexes)
    string(JSON target GET "${result}" dropped ${index} target)
    string(JSON reason GET "${result}" dropped ${index} reason)
    message(STATUS "libcaps: ${variable} leaves out ${target}: ${reason}")
  endforeach()
  string(JSON kept GET "${result}" text)
  string(STRIP "${kept}" kept)
  set(${variable} "${kept}" PARENT_SCOPE)
endfunction()
