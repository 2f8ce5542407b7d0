#pragma once

#include "catalogue/target.hpp"

namespace libcaps {

// What an assembler is set to, and how each kind of assembler is told.
struct Mode {
  Target target;
  bool wave64 = false; // else the target's default

  // As llvm-mc and libLLVM take them: "+xnack,+wavefrontsize64".
  [[nodiscard]] std::string features() const;

  // What clang and comgr need beside the target.
  [[nodiscard]] std::vector<const char*> clang_options() const;

  // Each reads the source on stdin, and lacks only what to do with the result.
  [[nodiscard]] Strings clang_arguments() const;
  [[nodiscard]] Strings llvm_mc_arguments() const;
};

} // namespace libcaps
