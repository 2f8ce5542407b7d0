// A key's rule, for people to read.
#pragma once

#include "catalogue/catalogue.hpp"

namespace libcaps {

std::string rule_of(const Key& key);

// The indexes in k_probes of all the probes that can sway the key, each once.
std::vector<size_t> probes_behind(const Key& key);

} // namespace libcaps
