// What toolchains say wrongly, by probes/known-errors.json.
#pragma once

#include "catalogue/target.hpp"

namespace libcaps {

// `version` is comgr's or LLVM's, whichever the error is of.
bool is_in_version(const KnownError& error, std::string_view version);

// Whether a toolchain with this LLVM may rightly have fixed the error: it is newer than any that
// was checked, or a build from between two releases, or does not show its version.
bool may_be_fixed_in(const KnownError& error, std::string_view llvm_version);

bool is_about(const KnownError& error, const Target& target, std::string_view fact);

bool has_known_false_instructions(const Target& target);

// Whether some assembler takes this instruction though the target lacks it. The mnemonic may be an
// alias, or have a suffix such as _e64.
bool is_known_false_instruction(const Target& target, std::string_view mnemonic);

} // namespace libcaps
