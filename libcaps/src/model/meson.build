model_sources = files(
  'answers.cpp',
  'argument.cpp',
  'diagnostics.cpp',
  'json.cpp',
  'source.cpp',
)
