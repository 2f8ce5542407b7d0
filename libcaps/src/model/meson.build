model_sources = files(
  'answers.cpp',
  'diagnostics.cpp',
  'source.cpp',
)

# What goes with the structs of libcaps/operations, which the worker does not use.
api_sources = files('argument.cpp', 'json.cpp')
