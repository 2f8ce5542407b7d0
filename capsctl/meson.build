# Binding SQLite's symbols at start-up is a quarter of the time of a cached answer.
capsctl_libraries = []
foreach name : ['sqlite3', 'hiredis']
  library = dependency(name)
  archive = cpp.find_library(name, static: true, required: false)
  is_built_in = archive.found() and get_option('static_libraries')
  capsctl_libraries += is_built_in ? [archive, library.partial_dependency(compile_args: true)] : library
endforeach
lazy_libm = get_option('static_libraries') and not is_sanitized ? ['lazy_libm.cpp'] : []
# `fleet` loads libcurl when it runs.
capsctl_libraries += dependency('libcurl', version: '>=7.87').partial_dependency(compile_args: true)

capsctl = executable('capsctl',
  'command_line.cpp',
  'commands.cpp',
  'fleet/answers.cpp',
  'fleet/drift.cpp',
  'fleet/fleet.cpp',
  'fleet/print.cpp',
  'fleet/publish.cpp',
  'fleet/redis.cpp',
  'fleet/redis_connection.cpp',
  'fleet/redis_settings.cpp',
  'fleet/report.cpp',
  'fleet/runs.cpp',
  'help.cpp',
  'main.cpp',
  'output.cpp',
  'print_binaries.cpp',
  'print_compiler.cpp',
  'print_devices.cpp',
  'print_drift.cpp',
  'print_hardware.cpp',
  'print_instructions.cpp',
  'print_kernels.cpp',
  'print_keys.cpp',
  'print_show.cpp',
  'print_status.cpp',
  'print_summary.cpp',
  'progress.cpp',
  'shown.cpp',
  lazy_libm,
  dependencies: [core, capsctl_libraries],
  link_args: ordered_link_args,
  link_depends: [first_functions, worker, reader],
  install: true)
meson.override_find_program('capsctl', capsctl)
