#pragma once

#include "support/text.hpp"

namespace libcaps {

// What a caller may tell an assembler beside the target and the wave size.
struct AssemblerOptions {
  Strings include_folders; // searched in order, after the working folder
  Strings features;        // each as "+name" or "-name"; a later one wins
  std::string definitions; // statements that define symbols, to go before a source's first line
  bool only_instructions = false; // included files lose their target directives

  // These take what the assembler's own options take, and throw CAPS_BAD_INPUT for anything else.
  void define_symbols(const Strings& defsyms);
  void add_features(const Strings& lists);

  // Whether they can change the verdict on a plain line, which includes nothing.
  [[nodiscard]] bool affect_plain_lines() const {
    return !features.empty() || !definitions.empty();
  }

  [[nodiscard]] std::string encoded() const;
  static AssemblerOptions decode(std::string_view text);
};

} // namespace libcaps
