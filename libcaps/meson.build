subdir('operations')
foreach folder : ['support', 'model', 'catalogue', 'toolchain', 'engine', 'devices', 'binaries',
  'queries', 'wire', 'capi']
  subdir('src' / folder)
endforeach
# The worker shares the first with its host.
base_sources = support_sources + model_sources + catalogue_sources + toolchain_sources + protocol_sources
base_sources += contents_sources
core_sources = engine_sources + devices_sources + binaries_sources + queries_sources + wire_sources

if is_wheel
  python_package_dir = python.get_install_dir(subdir: 'libcaps', pure: false)
elif get_option('python_dir') != ''
  python_package_dir = get_option('python_dir') / 'libcaps'
else
  python_package_dir = run_command(find_program('python3'), 'python/site_folder.py', prefix,
    check: true).stdout().strip() / 'libcaps'
endif
library_dir = is_wheel ? python_package_dir : get_option('libdir')
worker_dir = is_wheel ? python_package_dir : get_option('libexecdir') / 'libcaps'
worker_path = prefix / worker_dir / 'caps-worker'

relative = [python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]), end="")']
config = configure_file(input: 'src/config.hpp.in', output: 'config.hpp', configuration: {
  'version': meson.project_version(),
  'multiarch': run_command(cpp.cmd_array(), '-print-multiarch', check: false).stdout().strip(),
  'socket': '/run/capsd/capsd.sock',
  'sysconfdir': config_folder,
  'sanitized': is_sanitized.to_string(),
  'worker': worker_path,
  'worker_from_library': run_command(relative, worker_path, prefix / library_dir, check: true).stdout(),
  'worker_from_program': run_command(relative, worker_path, prefix / get_option('bindir'), check: true).stdout(),
})

foreach name, file : {
  'store_schema': '../schemas/store.sql',
  'caps_interface': '../schemas/io.libcaps.Caps.varlink',
  'service_interface': '../schemas/org.varlink.service.varlink',
  'export_page': 'src/queries/export_page.html',
}
  configure_file(input: 'src/embedded.hpp.in', output: name + '.hpp',
    configuration: {'name': name, 'text': fs.read(file)})
endforeach

# The depfile lists every file that the engine's hash covers.
tables = custom_target(output: 'tables.cpp', depfile: 'tables.d',
  command: [python, '-B', catalogue_compiler, '@OUTPUT@', '@DEPFILE@', meson.current_source_dir()])

# The code on the way to a process's first answer is put together, so that fewer pages are mapped
# for it. scripts/list-first-functions writes the list; a name that has gone costs only that gain.
first_sections = []
foreach name : fs.read('first-functions.txt').split()
  first_sections += f'*(.text.@name@ .text.@name@.*)'
endforeach
first_functions = configure_file(input: 'first-functions.ld.in', output: 'first-functions.ld',
  configuration: {'sections': '\n'.join(first_sections)})
ordered_link_args = lean_link_args
if cpp.get_linker_id() in ['ld.bfd', 'ld.lld'] and not is_sanitized
  ordered_link_args += '-Wl,-T,' + meson.current_build_dir() / 'first-functions.ld'
endif

public_includes = include_directories('include')
private_includes = [public_includes, include_directories('.', 'src')]
base_dependencies = [dependency('nlohmann_json', version: '>=3.11'), dependency('threads'),
  generated_headers, dependency('dl'),
  dependency('libxxhash').partial_dependency(compile_args: true),
  dependency('fmt', version: '>=9').partial_dependency(compile_args: true)]
base = declare_dependency(include_directories: private_includes, dependencies: base_dependencies,
  link_with: [
    static_library('caps-base', base_sources, pic: true,
      include_directories: private_includes, dependencies: base_dependencies),
    # Apart, so that an edit in probes/ compiles one file.
    static_library('caps-tables', tables, pic: true, include_directories: private_includes),
  ])

sqlite = dependency('sqlite3')
core_dependencies = [base, sqlite.partial_dependency(compile_args: true)]
core = declare_dependency(dependencies: core_dependencies,
  link_with: static_library('caps-core', core_sources, generated_source, pic: true, dependencies: core_dependencies))

subdir('worker')
worker = executable('caps-worker', worker_sources, dependencies: [base, worker_dependencies],
  link_args: worker_link_args, install: true, install_dir: worker_dir)

subdir('worker/readers')
reader = executable('caps-reader', reader_sources, dependencies: parsers,
  link_args: lean_link_args, install: true, install_dir: worker_dir)

if is_wheel
  # pip puts capsctl far from the package, so it gets a worker and a reader of its own beside it.
  custom_target(input: reader, output: 'libcaps-reader', command: ['cp', '@INPUT@', '@OUTPUT@'],
    install: true, install_dir: get_option('bindir'))
  custom_target(input: worker, output: 'libcaps-worker', command: ['cp', '@INPUT@', '@OUTPUT@'],
    install: true, install_dir: get_option('bindir'))
endif

# nodelete: it registers fork handlers, and may leave a stalled reader thread behind.
libcaps = shared_library('caps', capi_sources,
  dependencies: [core, sqlite],
  link_args: ordered_link_args + ['-Wl,-z,nodelete,-z,now',
    '-Wl,--version-script=' + meson.current_source_dir() / 'libcaps.map'],
  link_depends: ['libcaps.map', first_functions, worker, reader],
  kwargs: is_wheel ? {} : {'version': meson.project_version(), 'soversion': '0'},
  install: true, install_dir: library_dir)

libcaps_dep = declare_dependency(link_with: libcaps, include_directories: public_includes)
meson.override_dependency('libcaps', libcaps_dep)
if not is_wheel
  install_headers('include/caps/caps.h', 'include/caps/caps.hpp', 'include/caps/results.hpp',
    'include/caps/value.hpp', subdir: 'caps')
endif

if not meson.is_subproject()
  subdir('python/libcaps')
endif
