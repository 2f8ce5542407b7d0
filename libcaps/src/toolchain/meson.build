toolchain_sources = files(
  'binary.cpp',
  'discovery.cpp',
  'library_search.cpp',
  'mode.cpp',
  'toolchain.cpp',
  'watched_paths.cpp',
)
