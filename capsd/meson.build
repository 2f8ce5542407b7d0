# Without the sockets, for the fuzzer.
service_dependencies = [core, sqlite, dependency('spdlog'), dependency('libsystemd')]
service = declare_dependency(dependencies: service_dependencies, include_directories: '.',
  link_with: static_library('capsd-service', 'log.cpp', 'remote_toolchains.cpp',
    'served_toolchains.cpp', 'service.cpp', dependencies: service_dependencies))

capsd = executable('capsd',
  'calls.cpp',
  'connections.cpp',
  'daemon.cpp',
  'lane.cpp',
  'listener.cpp',
  'main.cpp',
  'settings.cpp',
  'upkeep.cpp',
  'warming.cpp',
  dependencies: [service, dependency('CLI11')],
  link_depends: worker,
  install: true)
