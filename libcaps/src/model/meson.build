model_sources = files(
  'answers.cpp',
  'argument.cpp',
  'assembler_options.cpp',
  'compiler_answers.cpp',
  'diagnostics.cpp',
  'json.cpp',
  'json_view.cpp',
  'pasted_text.cpp',
  'source.cpp',
  'tool_output.cpp',
)
