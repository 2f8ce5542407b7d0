# The code that decides what an answer is. The catalogue's hash covers it, so a change here lapses
# every cached answer.
engine_sources = files(
  'src/assembly/diagnostics.cpp',
  'src/assembly/mode.cpp',
  'src/assembly/source.cpp',
  'src/devices/topology.cpp',
  'src/question/answers.cpp',
  'src/question/job.cpp',
  'src/question/question.cpp',
  'src/support/fields.cpp',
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
core_sources = engine_sources + files(
  'src/assembly/spellings.cpp',
  'src/catalogue/catalogue.cpp',
  'src/daemon_client/daemon_client.cpp',
  'src/devices/gpu_reports.cpp',
  'src/devices/inventory.cpp',
  'src/devices/record.cpp',
  'src/devices/sysfs.cpp',
  'src/devices/view.cpp',
  'src/hardware/occupancy.cpp',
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
  'src/operations/operations.cpp',
  'src/operations/spell.cpp',
  'src/operations/status.cpp',
  'src/provider/snapshot.cpp',
  'src/provider/toolchain_provider.cpp',
  'src/session/services.cpp',
  'src/session/session.cpp',
  'src/session/toolchains.cpp',
  'src/store/activity.cpp',
  'src/store/location.cpp',
  'src/store/sqlite.cpp',
  'src/store/store.cpp',
  'src/support/error.cpp',
  'src/support/file.cpp',
  'src/support/hash.cpp',
  'src/support/json.cpp',
  'src/support/process.cpp',
  'src/support/scratch.cpp',
  'src/support/shared_library.cpp',
  'src/support/socket.cpp',
  'src/support/text.cpp',
  'src/target/target.cpp',
  'src/toolchain/binary.cpp',
  'src/toolchain/discovery.cpp',
  'src/toolchain/library_search.cpp',
  'src/toolchain/toolchain.cpp',
  'src/toolchain/witnesses.cpp',
  'src/worker/dispatch.cpp',
  'src/worker/launch.cpp',
  'src/worker/pool.cpp',
)
capi_sources = files('src/capi/operations.cpp', 'src/capi/toolchain.cpp')
worker_sources = files('worker/gpu_libraries.cpp', 'worker/job_server.cpp', 'worker/main.cpp')

python_package_dir = get_option('python_dir') != '' ? get_option('python_dir') / 'libcaps' : (
  python.get_install_dir(subdir: 'libcaps', pure: not is_wheel))
library_dir = is_wheel ? python_package_dir : get_option('libdir')
worker_dir = is_wheel ? python_package_dir : get_option('libexecdir') / 'libcaps'
worker_path = prefix / worker_dir / 'caps-worker'

relative = [python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]), end="")']
config = configure_file(input: 'src/config.hpp.in', output: 'config.hpp', configuration: {
  'version': meson.project_version(),
  'multiarch': run_command(cpp.cmd_array(), '-print-multiarch', check: false).stdout().strip(),
  'socket': '/run/capsd/capsd.sock',
  'sysconfdir': prefix / get_option('sysconfdir'),
  'sanitized': is_sanitized.to_string(),
  'worker': worker_path,
  'worker_from_library': run_command(relative, worker_path, prefix / library_dir, check: true).stdout(),
  'worker_from_program': run_command(relative, worker_path, prefix / get_option('bindir'), check: true).stdout(),
})

embedded_template = files('src/embedded.hpp.in')
foreach name, file : {
  'store_schema': '../schemas/store.sql',
  'export_page': 'src/operations/export_page.html',
}
  configure_file(input: embedded_template, output: name + '.hpp',
    configuration: {'name': name, 'text': fs.read(file)})
endforeach

tables = custom_target(output: 'tables.cpp',
  input: catalogue_files + engine_sources + assembler_sources,
  command: [python, '-B', catalogue_compiler, '@OUTPUT@', '@INPUT@'])

public_includes = include_directories('include')
private_includes = [public_includes, include_directories('.', 'src')]
json = dependency('nlohmann_json', version: '>=3.11')
core_dependencies = [json, dependency('sqlite3'), dependency('threads'), dependency('dl'),
  dependency('libxxhash').partial_dependency(compile_args: true)]

core_library = static_library('caps-core', core_sources,
  include_directories: private_includes, dependencies: core_dependencies, pic: true)
# Apart, so that an edit in probes/ compiles one file.
tables_library = static_library('caps-tables', tables, include_directories: private_includes, pic: true)
core = declare_dependency(link_with: [core_library, tables_library],
  include_directories: private_includes, dependencies: core_dependencies)

worker = executable('caps-worker', worker_sources, assembler_sources,
  dependencies: [core, dependency('libdrm').partial_dependency(compile_args: true)],
  link_args: lean_link_args,
  install: true, install_dir: worker_dir)

# nodelete: it registers fork handlers, and may leave a stalled reader thread behind.
libcaps = shared_library('caps', capi_sources,
  dependencies: core,
  link_args: lean_link_args + ['-Wl,-z,nodelete',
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
