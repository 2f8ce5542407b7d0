# What the worker and its host share. Each folder depends only on those before it.
base_sources = files(
  'src/support/error.cpp',
  'src/support/fields.cpp',
  'src/support/file.cpp',
  'src/support/hash.cpp',
  'src/support/json.cpp',
  'src/support/process.cpp',
  'src/support/scratch.cpp',
  'src/support/shared_library.cpp',
  'src/support/socket.cpp',
  'src/support/text.cpp',
  'src/catalogue/catalogue.cpp',
  'src/target/target.cpp',
  'src/assembly/diagnostics.cpp',
  'src/assembly/mode.cpp',
  'src/assembly/source.cpp',
  'src/assembly/spellings.cpp',
  'src/toolchain/binary.cpp',
  'src/toolchain/discovery.cpp',
  'src/toolchain/library_search.cpp',
  'src/toolchain/toolchain.cpp',
  'src/toolchain/witnesses.cpp',
  'src/question/answers.cpp',
  'src/question/job.cpp',
  'src/question/question.cpp',
)
assembler_sources = files(
  'src/assembler/answerer.cpp',
  'src/assembler/assembler.cpp',
  'src/assembler/comgr.cpp',
  'src/assembler/executable.cpp',
  'src/assembler/judge.cpp',
  'src/assembler/limits.cpp',
  'src/assembler/llvm_library.cpp',
  'src/assembler/mnemonic_table.cpp',
  'src/assembler/object.cpp',
)
core_sources = files(
  'src/worker/dispatch.cpp',
  'src/worker/launch.cpp',
  'src/worker/pool.cpp',
  'src/store/activity.cpp',
  'src/store/location.cpp',
  'src/store/sqlite.cpp',
  'src/store/store.cpp',
  'src/daemon_client/daemon_client.cpp',
  'src/session/services.cpp',
  'src/session/session.cpp',
  'src/session/toolchains.cpp',
  'src/provider/snapshot.cpp',
  'src/provider/toolchain_provider.cpp',
  'src/hardware/occupancy.cpp',
  'src/devices/gpu_reports.cpp',
  'src/devices/inventory.cpp',
  'src/devices/record.cpp',
  'src/devices/sysfs.cpp',
  'src/devices/topology.cpp',
  'src/devices/view.cpp',
  'src/operations/arguments.cpp',
  'src/operations/assemble.cpp',
  'src/operations/audit.cpp',
  'src/operations/baselines.cpp',
  'src/operations/capabilities.cpp',
  'src/operations/context.cpp',
  'src/operations/explain.cpp',
  'src/operations/export.cpp',
  'src/operations/hardware.cpp',
  'src/operations/instructions.cpp',
  'src/operations/matrix.cpp',
  'src/operations/operations.cpp',
  'src/operations/spell.cpp',
  'src/operations/status.cpp',
)
capi_sources = files('src/capi/operations.cpp', 'src/capi/toolchain.cpp')
worker_sources = files('worker/gpu_libraries.cpp', 'worker/job_server.cpp', 'worker/main.cpp')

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
  'export_page': 'src/operations/export_page.html',
}
  configure_file(input: 'src/embedded.hpp.in', output: name + '.hpp',
    configuration: {'name': name, 'text': fs.read(file)})
endforeach

# The catalogue's hash covers the code that makes answers, so a change there lapses cached ones.
tables = custom_target(output: 'tables.cpp',
  input: catalogue_files + base_sources + assembler_sources + files('src/devices/topology.cpp'),
  command: [python, '-B', catalogue_compiler, '@OUTPUT@', '@INPUT@'])

public_includes = include_directories('include')
private_includes = [public_includes, include_directories('.', 'src')]
base_dependencies = [dependency('nlohmann_json', version: '>=3.11'), dependency('threads'),
  dependency('dl'), dependency('libxxhash').partial_dependency(compile_args: true)]
base = declare_dependency(include_directories: private_includes, dependencies: base_dependencies,
  link_with: [
    static_library('caps-base', base_sources, pic: true,
      include_directories: private_includes, dependencies: base_dependencies),
    # Apart, so that an edit in probes/ compiles one file.
    static_library('caps-tables', tables, pic: true, include_directories: private_includes),
  ])

core_dependencies = [base, dependency('sqlite3')]
core = declare_dependency(dependencies: core_dependencies,
  link_with: static_library('caps-core', core_sources, pic: true, dependencies: core_dependencies))

worker = executable('caps-worker', worker_sources, assembler_sources,
  dependencies: [base, dependency('libdrm').partial_dependency(compile_args: true)],
  link_args: lean_link_args,
  install: true, install_dir: worker_dir)

if is_wheel
  # pip puts capsctl far from the package, so it gets a worker of its own beside it.
  custom_target(input: worker, output: 'libcaps-worker', command: ['cp', '@INPUT@', '@OUTPUT@'],
    install: true, install_dir: get_option('bindir'))
endif

# nodelete: it registers fork handlers, and may leave a stalled reader thread behind.
libcaps = shared_library('caps', capi_sources,
  dependencies: core,
  link_args: lean_link_args + ['-Wl,-z,nodelete,-z,now',
    '-Wl,--version-script=' + meson.current_source_dir() / 'libcaps.map'],
  link_depends: ['libcaps.map', worker],
  kwargs: is_wheel ? {} : {'version': meson.project_version(), 'soversion': '0'},
  install: true, install_dir: library_dir)

libcaps_dep = declare_dependency(link_with: libcaps, include_directories: public_includes)
meson.override_dependency('libcaps', libcaps_dep)
if not is_wheel
  install_headers('include/caps/caps.h', 'include/caps/caps.hpp', subdir: 'caps')
endif

if not meson.is_subproject()
  subdir('python/libcaps')
endif
