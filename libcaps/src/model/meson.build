model_sources = files(
  'answers.cpp',
  'diagnostics.cpp',
  'source.cpp',
)
