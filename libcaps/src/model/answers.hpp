// The answer to each kind of question, and its form as text.
#pragma once

#include "model/diagnostics.hpp"

namespace libcaps {

struct Description {
  std::string id;
  std::string kind; // comgr, libLLVM, clang or llvm-mc
  std::string version;
  std::string llvm_version; // empty where comgr does not show it
  Strings targets;

  // False for a wrapper, whose own files do not hold the assembler.
  bool is_self_contained = true;

  [[nodiscard]] bool knows(std::string_view processor) const;
  [[nodiscard]] std::string encoded() const;
  static Description decode(std::string_view answer);
};

struct Encoding {
  size_t line = 0;
  std::string bytes; // as in "01 05 00 02"
};

struct Verdict {
  bool accepted = false;
  std::vector<Diagnostic> diagnostics;
  std::vector<Encoding> encodings;

  // The first error's message; empty if accepted.
  [[nodiscard]] std::string_view objection() const;
  [[nodiscard]] std::string encoded() const;
  static Verdict decode(std::string_view answer);
};

// The assembler's objection to each of k_probes, empty where it has none. The decoded views point
// into the answer.
std::string encode_objections(const Strings& objections);
std::vector<std::string_view> decode_objections(std::string_view answer);

// An answer about existence has one of these for each mnemonic.
enum class Existence : char { exists = 'y', not_on_target = 'n', unknown_name = '?' };

} // namespace libcaps
