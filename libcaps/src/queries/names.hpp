// `has` and `--with` take names that no list of ours need hold, and a slip must not read as "no".
#pragma once

#include "support/text.hpp"

namespace libcaps {

// Whether a word is meant as a builtin, even if wrongly, and not as a key or a mnemonic.
constexpr bool looks_like_builtin(std::string_view word) { return word.starts_with("__"); }

// Whether a word that is no key could be an instruction.
bool looks_like_mnemonic(std::string_view word);

// For a name that the toolchain does not know. Both throw CAPS_BAD_INPUT, and let one that libcaps
// lists pass. The first also lets one pass that is like none we know, which may be a newer one.
void refuse_near_miss(const std::string& name);
void refuse_unknown_name(const std::string& name);

} // namespace libcaps
