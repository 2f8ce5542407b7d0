worker_sources = files(
  'assemblers/assembler.cpp',
  'assemblers/checker.cpp',
  'assemblers/comgr.cpp',
  'assemblers/constants.cpp',
  'assemblers/executable.cpp',
  'assemblers/features.cpp',
  'assemblers/job_runner.cpp',
  'assemblers/limits.cpp',
  'assemblers/llvm_library.cpp',
  'assemblers/mnemonic_table.cpp',
  'assemblers/object.cpp',
  'assemblers/source_files.cpp',
  'compilers/builtins.cpp',
  'compilers/calls.cpp',
  'compilers/clang.cpp',
  'compilers/compiler_jobs.cpp',
  'compilers/outputs.cpp',
  'compilers/signature.cpp',
  'compilers/trials.cpp',
  'gpu_libraries.cpp',
  'job_server.cpp',
  'main.cpp',
  'parallel.cpp',
  'program.cpp',
  'tarball.cpp',
)
worker_link_args = lean_link_args
if not is_sanitized # a sanitizer has a bcmp() of its own
  worker_sources += files('assemblers/quick_compare.cpp')
  worker_link_args += '-Wl,--export-dynamic-symbol=bcmp'
endif

# Only the vendors' headers are needed, since their libraries are loaded at run time. Those of any
# version will do. Debian keeps LLVM's in a folder for each version, which meson finds only for the
# versions that were out when it was released.
llvm_arguments = []
foreach header : run_command(python, '-c',
    'import glob; print(*sorted(glob.glob("/usr/lib/llvm-*/include/llvm-c/Core.h"))[-1:])',
    check: true).stdout().split()
  llvm_arguments += '-idirafter' + fs.parent(fs.parent(header))
endforeach
cpp.has_header('llvm-c/Core.h', args: llvm_arguments, required: true)
cpp.has_header('hsa/hsa_ext_amd.h', required: true)
if not cpp.has_header('amd_comgr/amd_comgr.h')
  cpp.has_header('amd_comgr.h', required: true)
endif

worker_dependencies = declare_dependency(include_directories: '.', compile_args: llvm_arguments,
  dependencies: [dependency('libelf'), dependency('libdrm').partial_dependency(compile_args: true),
    dependency('libarchive').partial_dependency(compile_args: true)])
