#pragma once

#include "catalogue/target.hpp"
#include "compilers/calls.hpp"

namespace libcaps {

// Whether each call reaches an object file. Every verdict is the one that the call gets alone.
// Throws if the compiler fails the controls.
std::vector<Result<BuiltinVerdict>> judge_builtins(const Clang& clang, const Target& target,
                                                   bool wave64, const Calls& calls);

// What the device pass defines for the target, such as __gfx11_generic__.
std::string target_macro(const Target& target);

} // namespace libcaps
