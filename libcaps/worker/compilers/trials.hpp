// Compiles with a user's flags or source, in the user's working folder and with the user's rights.
#pragma once

#include "catalogue/target.hpp"
#include "compilers/clang.hpp"

namespace libcaps {

// Each flag is judged alone, and may hold several words. Throws if the compiler fails the controls.
std::vector<Result<Compilation>> judge_flags(const Clang& clang, const Target& target, bool wave64,
                                             const Strings& flags);

// Whether the source becomes a device object. Throws if the compiler does not say.
Compilation judge_snippet(const Clang& clang, const Target& target, bool wave64,
                          const Snippet& snippet);

} // namespace libcaps
