capi_sources = files(
  'operations.cpp',
  'toolchain.cpp',
)
