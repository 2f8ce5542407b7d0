#pragma once

#include "catalogue/target.hpp"
#include "model/answers.hpp"

namespace libcaps {

// What an assembler is set to, and how each kind of assembler is told.
struct Mode {
  Target target;
  bool wave64 = false;                         // false means the target's default wave size
  TripleForm triple_form = TripleForm::amdgcn; // from the toolchain's description
  Strings extra_features;                      // the caller's, such as "+real-true16"

  [[nodiscard]] std::string triple() const;

  // The features as llvm-mc and libLLVM take them, such as "+xnack,+wavefrontsize64".
  [[nodiscard]] std::string features() const;

  // The options that clang and comgr need beside the target.
  [[nodiscard]] std::vector<const char*> clang_options() const;

  // The arguments that select this mode in clang, for any language.
  [[nodiscard]] Strings clang_target_arguments() const;

  // The arguments that assemble stdin. The caller adds those that say where the output goes.
  [[nodiscard]] Strings clang_arguments() const;
  [[nodiscard]] Strings llvm_mc_arguments() const;
};

} // namespace libcaps
