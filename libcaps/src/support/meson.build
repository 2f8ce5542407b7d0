support_sources = files(
  'error.cpp',
  'fields.cpp',
  'file.cpp',
  'fmt.cpp',
  'hash.cpp',
  'json.cpp',
  'process.cpp',
  'scratch.cpp',
  'shared_library.cpp',
  'socket.cpp',
  'stall.cpp',
  'text.cpp',
)
