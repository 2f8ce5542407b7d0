cmake_minimum_required(VERSION 3.19)
project(tile-emitter CXX)

find_package(libcaps 0.1 REQUIRED)

add_executable(tile-emitter tile_emitter.cpp)
target_compile_features(tile-emitter PRIVATE cxx_std_17)
target_link_libraries(tile-emitter PRIVATE libcaps::libcaps)

# Emits a block for each target that has matrix instructions.
set(GPU_TARGETS "gfx900;gfx942;gfx110X-all" CACHE STRING "The GPUs to build for")
libcaps_capabilities(TARGETS ${GPU_TARGETS})
foreach(target IN LISTS CAPS_TARGETS)
  if(CAPS_${target}_HasMFMA OR CAPS_${target}_HasWMMA)
    add_custom_target(block-${target} ALL tile-emitter ${target} 2 2 > ${target}.s)
  endif()
endforeach()
