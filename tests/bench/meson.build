executable('empty', 'empty.c')
executable('floor', 'floor.c', dependencies: [dependency('dl'), dependency('threads')])
executable('first-lookup', 'first_lookup.c', dependencies: libcaps_dep)
executable('in-process', 'in_process.cpp', 'sockets.cpp',
  dependencies: [libcaps_dep, dependency('benchmark')])
executable('unpack-floor', 'unpack_floor.c', dependencies: dependency('libzstd'))
executable('sqlite-floor', 'sqlite_floor.c',
  dependencies: [capsctl_libraries, meson.get_compiler('c').find_library('m')])
