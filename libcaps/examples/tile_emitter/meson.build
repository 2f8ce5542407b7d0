project('tile-emitter', 'cpp', default_options: ['cpp_std=c++17'])

# From pkg-config, or else from a checkout at subprojects/libcaps.
libcaps = dependency('libcaps', fallback: 'libcaps', default_options: ['programs='])

executable('tile-emitter', 'tile_emitter.cpp', dependencies: libcaps)
