#pragma once

#include "engine/provider.hpp"

namespace libcaps {

// What each format of `export` is written from.
struct Exported {
  std::string toolchain; // safe inside a comment or a string of any of the formats
  std::vector<Target> targets;
  std::vector<Values> values; // for each target
};

std::string export_as_page(Provider& provider, const Exported& exported);

} // namespace libcaps
