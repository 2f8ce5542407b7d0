cpp.has_header('msgpack/unpack.hpp', args: '-DMSGPACK_NO_BOOST', required: true)
parser_dependencies = [base, dependency('libelf'), dependency('libzstd'), dependency('zlib'),
  dependency('liblzma'), dependency('libarchive').partial_dependency(compile_args: true)]
parsers = declare_dependency(include_directories: '..', dependencies: parser_dependencies,
  link_with: static_library('caps-parsers',
    '../parallel.cpp',
    'archives.cpp',
    'bundles.cpp',
    'code_object.cpp',
    'elf_file.cpp',
    'file_system.cpp',
    'formats.cpp',
    'host_elf.cpp',
    'metadata.cpp',
    'packs.cpp',
    'reading.cpp',
    'unpack.cpp',
    include_directories: '..', dependencies: parser_dependencies))
reader_sources = files('../program.cpp', 'main.cpp')
