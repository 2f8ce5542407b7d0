// The answer to each kind of question, and its form as text.
#pragma once

#include "model/diagnostics.hpp"

#include <functional>
#include <map>

namespace libcaps {

// LLVM 23 renamed the triple amdgcn-amd-amdhsa to one for each processor, such as
// amdgpu9.42-amd-amdhsa. Later versions warn about the old form, and plan to refuse it.
enum class TripleForm : char { amdgcn, amdgpu };

struct Description {
  std::string id;
  std::string kind; // comgr, libLLVM, clang or llvm-mc
  std::string version;
  std::string llvm_version; // empty where comgr does not show it
  Strings targets;

  // False for a wrapper, which runs an assembler that is not in its own files.
  bool is_self_contained = true;
  TripleForm triple_form = TripleForm::amdgcn; // the newest form that it takes

  [[nodiscard]] bool knows(std::string_view processor) const;
  [[nodiscard]] std::string encoded() const;
  static Description decode(std::string_view answer);
};

struct Encoding {
  size_t line = 0;
  std::string_view bytes; // as in "01 05 00 02"
  std::string_view file;  // these two are as in an IncludedLine
  std::string_view text;
};

// A source may have a million, so they stay in the compact form in which they travel.
class Encodings {
public:
  Encodings() = default;
  explicit Encodings(std::string_view row); // throws if the row is malformed

  void add(const Encoding& encoding);
  void for_each(const std::function<void(const Encoding&)>& visit) const;

  [[nodiscard]] size_t size() const { return m_size; }
  [[nodiscard]] const std::string& row() const { return m_row; }

private:
  std::string m_row;
  size_t m_size = 0;
};

struct Verdict {
  bool accepted = false;
  std::vector<Diagnostic> diagnostics;
  Encodings encodings;

  // The first error's message; empty if accepted.
  [[nodiscard]] std::string_view objection() const;
  [[nodiscard]] std::string encoded() const;
  static Verdict decode(std::string_view answer);
};

// What came of disassembling an instruction's bytes and assembling the result.
struct RoundTrip {
  std::string disassembly;
  std::string problem; // empty if the bytes came back

  [[nodiscard]] std::string encoded() const;
  static RoundTrip decode(std::string_view answer);
};

// The assembler's objection to each of k_probes, which is empty if it accepts the probe. The
// decoded views point into the answer.
std::string encode_objections(const Strings& objections);
std::vector<std::string_view> decode_objections(std::string_view answer);

// An answer about existence has one of these for each mnemonic.
enum class Existence : char { exists = 'y', not_on_target = 'n', unknown_name = '?' };

// How the assembler's objection to a mnemonic that no GPU has begins.
inline constexpr std::string_view k_unknown_mnemonic = "invalid instruction";

// What the assembler's objection to a line says of the line's mnemonic. An empty objection means
// that it exists. Throws CAPS_NOT_KNOWN if the words do not tell.
Existence existence_of(std::string_view objection);

// A processor's constants, by their keys in probes/keys/hardware.json, and "xnack" and "sramecc".
// An empty value means that the processor has no such thing. What is not known has no entry.
using Constants = std::map<std::string, std::optional<int64_t>, std::less<>>;
std::string encode_constants(const Constants& constants);
Constants decode_constants(std::string_view answer);

} // namespace libcaps
