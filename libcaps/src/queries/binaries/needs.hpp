// The further files to which those that were named lead.
#pragma once

#include "api.hpp"
#include "queries/binaries/collection.hpp"

namespace libcaps {

// Adds the libraries that the loader would load, and the kernel folders of those that have one.
// Returns what cannot be found.
std::vector<api::MissingFile> follow_needs(Collection& collection);

// Gives each library whose code was moved to kpack archives that code again.
void restore_kpack_code(Collection& collection);

} // namespace libcaps
