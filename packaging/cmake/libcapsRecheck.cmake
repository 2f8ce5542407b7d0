# Run at the start of each build: configures again if capsctl now answers otherwise, or not at all.
cmake_policy(VERSION 3.19)

function(recheck digest folder)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${folder}" OUTPUT_VARIABLE result ERROR_QUIET)
  string(SHA1 now "${result}")
  if(NOT now STREQUAL digest)
    set(has_changed TRUE PARENT_SCOPE)
  endif()
endfunction()

include("${answers}")
if(has_changed OR NOT EXISTS "${stamp}")
  message(STATUS "libcaps: the toolchain has changed")
  file(TOUCH "${stamp}")
  # Make has already decided not to configure, but has not yet read any target's rules.
  if(NOT generator MATCHES Ninja)
    execute_process(COMMAND "${CMAKE_COMMAND}" -S "${source}" -B "${build}"
      COMMAND_ERROR_IS_FATAL ANY)
  endif()
endif()
