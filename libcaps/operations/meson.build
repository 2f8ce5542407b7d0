generated = custom_target('operations',
  output: ['api.cpp', 'api.hpp', 'json_members.inc', 'json_instances.inc', 'queries.hpp',
    'operation_rows.inc', 'printers.hpp', 'command_rows.inc'],
  command: [python, '-B', files('generate.py'), '--cpp', '@OUTDIR@'],
  depend_files: files('binaries.py', 'chips.py', 'common.py', 'compiler.py', 'declaring.py',
    'devices.py', 'drift.py', 'fleet.py',
    'instructions.py', 'keys.py', 'service.py', 'write_cpp.py'))

# Whatever depends on the header is compiled after all of them are written.
generated_source = generated[0]
generated_headers = declare_dependency(sources: generated[1], include_directories: '.')
