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

// The name that is a slip or two away, or "".
std::string_view nearest_name(std::string_view typed, std::span<const std::string_view> listed);

// "; did you mean X?" for a near miss of `nearest`. Names that begin with what was typed come
// first.
std::string slip_suggestion(std::string_view typed, std::string_view nearest,
                            std::span<const std::string_view> listed);

// Each generation brings old instructions in new shapes and widths. Such a name differs from a
// listed one only in its numbers, and those are sound: f64 and 16x16x256, but not f61 or 16x61x16.
bool could_be_newer(std::string_view name, std::span<const std::string_view> listed);

} // namespace libcaps
