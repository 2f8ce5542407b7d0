// Our list of every mnemonic up to k_listed_llvm_version, by which a slip is told from a name that
// an older toolchain merely lacks.
#pragma once

#include "catalogue/tables.hpp"

#include <vector>

namespace libcaps {

// Sorted, with the aliases of the spelling rules.
std::vector<std::string_view> listed_mnemonics();

// The name may be in either case, and have a suffix such as _e64.
bool is_listed_mnemonic(std::string_view name);

// The listed name of which this is a near miss. Empty if there is none, if the name is itself
// listed, or if it reads as a listed instruction in a new shape or width.
std::string_view nearest_mnemonic(std::string_view name);

} // namespace libcaps
