catalogue_sources = files(
  'builtins.cpp',
  'catalogue.cpp',
  'derive.cpp',
  'known_errors.cpp',
  'mnemonics.cpp',
  'occupancy.cpp',
  'overrides.cpp',
  'products.cpp',
  'rule_text.cpp',
  'spellings.cpp',
  'target.cpp',
  'target_parser.cpp',
)
