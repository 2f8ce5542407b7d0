wire_sources = files('operations.cpp')
