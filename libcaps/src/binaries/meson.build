# The reader shares these with its host.
contents_sources = files('code_choice.cpp', 'contents.cpp', 'reader_protocol.cpp')
binaries_sources = files('file_sets.cpp', 'fit.cpp', 'remedies.cpp', 'verdict.cpp')
