toolchain_sources = files(
  'binary.cpp',
  'ccache.cpp',
  'compiler.cpp',
  'discovery.cpp',
  'hipcc.cpp',
  'launcher.cpp',
  'library_search.cpp',
  'mode.cpp',
  'rocm_wheel.cpp',
  'toolchain.cpp',
  'watched_paths.cpp',
)
