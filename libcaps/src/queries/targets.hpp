#pragma once

#include "engine/provider.hpp"

namespace libcaps {

// Those of the targets that have a key or an instruction. One with no answer is left out, and adds
// an error. Throws CAPS_BAD_INPUT for a name that neither libcaps nor the provider knows.
std::vector<Target> those_with(Provider& provider, const std::string& name,
                               const std::vector<Target>& targets, int wave, Errors& errors);

} // namespace libcaps
