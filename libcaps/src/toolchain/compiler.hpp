// The clang that belongs to a toolchain, and how it is told to compile HIP device code.
#pragma once

#include "catalogue/target.hpp"
#include "toolchain/toolchain.hpp"

namespace libcaps {

// Whether the toolchain is a program that is taken to be a clang, or to run one.
bool is_own_compiler(const Toolchain& toolchain);

// The clang beside a library or an llvm-mc. Throws CAPS_NO_TOOLCHAIN with what to install or name.
Toolchain find_compiler(const Toolchain& toolchain);

// The flags that lead the compiler to the ROCm headers that a build with it would use, if any.
Strings rocm_header_flags(const std::string& compiler);

// The arguments for HIP's device pass, with no ROCm library. The caller adds the input and action.
Strings hip_arguments(const Target& target, bool wave64);

// The same with no ROCm header either, and with the code object version that the target needs.
Strings bare_hip_arguments(const Target& target, bool wave64);

// The action that makes an object. -c would need a linker, and -S alone skips inline assembly.
Strings object_arguments();

// Whether the word hands the next one on to another part of the compiler, as -mllvm does.
bool forwards_next(std::string_view word);

} // namespace libcaps
