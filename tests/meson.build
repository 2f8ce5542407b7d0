if get_option('fuzzers')
  foreach name : ['diagnostics', 'request', 'target']
    executable('fuzz-' + name, 'fuzz' / name + '.cpp',
      dependencies: name == 'request' ? service : base,
      link_args: '-fsanitize=fuzzer')
  endforeach
  executable('fuzz-binary', 'fuzz/binary.cpp', dependencies: parsers, link_args: '-fsanitize=fuzzer')
endif

if not get_option('tests')
  subdir_done()
endif

unit_main = static_library('unit-main', 'unit/main.cpp', dependencies: dependency('doctest'))

test('internals', executable('test-internals',
  'unit/assembly.cpp', 'unit/catalogue.cpp', 'unit/constants.cpp',
  'unit/store.cpp', 'unit/targets.cpp',
  link_whole: unit_main, dependencies: [core, sqlite, dependency('doctest')]))

# As a user would: the public headers, and the oldest standards that they promise.
test('api', executable('test-api', 'unit/api.cpp', 'unit/guest.cpp', 'unit/sources.cpp',
  override_options: ['cpp_std=c++17'],
  link_whole: unit_main, dependencies: [libcaps_dep, dependency('doctest'), dependency('threads')]),
  timeout: 120)

executable('c-client', 'stand_ins/c_client.c', c_args: '-pedantic',
  dependencies: [libcaps_dep, dependency('dl')])

executable('replay-request', 'fuzz/replay_request.cpp', 'fuzz/request.cpp', dependencies: service)

if not is_sanitized
  subdir('bench')
endif
