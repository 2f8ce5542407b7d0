worker_sources = files(
  'assemblers/answerer.cpp',
  'assemblers/assembler.cpp',
  'assemblers/comgr.cpp',
  'assemblers/executable.cpp',
  'assemblers/judge.cpp',
  'assemblers/limits.cpp',
  'assemblers/llvm_library.cpp',
  'assemblers/mnemonic_table.cpp',
  'assemblers/object.cpp',
  'gpu_libraries.cpp',
  'job_server.cpp',
  'main.cpp',
)

# Only the vendors' headers: their libraries are loaded at run time.
worker_dependencies = declare_dependency(include_directories: '.',
  dependencies: dependency('libdrm').partial_dependency(compile_args: true))
