foreach name, file : {
  'caps_interface': '../schemas/io.libcaps.Caps.varlink',
  'service_interface': '../schemas/org.varlink.service.varlink',
}
  configure_file(input: embedded_template, output: name + '.hpp',
    configuration: {'name': name, 'text': fs.read(file)})
endforeach

service_sources = files('log.cpp', 'served_toolchains.cpp', 'service.cpp')
service_includes = include_directories('.')
service_dependencies = [core, dependency('spdlog'), dependency('libsystemd')]

capsd = executable('capsd',
  service_sources,
  'calls.cpp',
  'connections.cpp',
  'daemon.cpp',
  'lane.cpp',
  'listener.cpp',
  'main.cpp',
  'settings.cpp',
  dependencies: [service_dependencies, dependency('CLI11')],
  link_depends: worker,
  install: true)
