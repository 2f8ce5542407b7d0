#pragma once

#include "catalogue/target.hpp"
#include "compilers/calls.hpp"

namespace libcaps {

// Whether each call reaches an object file. Every verdict is the one that the call gets alone.
// Throws if the compiler fails the controls.
std::vector<Result<BuiltinVerdict>> judge_builtins(const Clang& clang, const Target& target,
                                                   bool wave64, const Calls& calls);

} // namespace libcaps
