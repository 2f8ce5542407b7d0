# Configure with -DCMAKE_CXX_COMPILER=hipcc.
cmake_minimum_required(VERSION 3.19)
project(hip-tile CXX)

find_package(libcaps REQUIRED)

set(GPU_TARGETS "gfx900;gfx90a:xnack+;gfx942;gfx1030;gfx1100;gfx120X-all;gfx1310"
  CACHE STRING "The GPUs to build for, where the compiler knows them")
libcaps_filter_targets(targets TARGETS ${GPU_TARGETS})
libcaps_capabilities(TARGETS ${targets} HEADER gpu_caps.h)
list(TRANSFORM targets PREPEND --offload-arch= OUTPUT_VARIABLE offload_flags)

add_executable(hip-tile tile.hip)
set_source_files_properties(tile.hip PROPERTIES LANGUAGE CXX COMPILE_OPTIONS -xhip)
target_include_directories(hip-tile PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(hip-tile PRIVATE ${offload_flags})
target_link_options(hip-tile PRIVATE ${offload_flags})
