catalogue_sources = files(
  'catalogue.cpp',
  'occupancy.cpp',
  'spellings.cpp',
  'target.cpp',
)
