// The catalogue, as probes/compile.py lays it out.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

namespace libcaps {

using Value = int64_t;
inline constexpr Value k_absent = std::numeric_limits<Value>::min(); // the target has no such key
inline constexpr Value k_unknown = k_absent + 1; // it may have, but the catalogue cannot say

constexpr bool is_known(Value value) { return value > k_unknown; }

// A text as a place in k_texts. The loader must relocate every pointer in a table at each launch,
// and this needs none.
extern const char k_texts[]; // NOLINT(modernize-avoid-c-arrays): its size is not known here
struct Text {
  uint32_t offset;
  uint32_t size;

  [[nodiscard]] std::string_view view() const { return {&k_texts[offset], size}; }
};

struct Probe {
  std::string_view source;
  bool wave64;   // else the target's default
  Text false_on; // patterns of the processors that lack the instruction, whatever an assembler says
};

struct Term {
  enum class Kind : uint8_t {
    probe,   // the probe assembles
    exists,  // the probe's mnemonic exists on the target, whatever is wrong with its operands
    refused, // the objection to the probe has `words` in it
    key,
    not_key,
    number, // a factor of a product
  };
  Kind kind;
  uint16_t index; // into k_probes or k_keys
  int32_t value;  // the number, or what a rule of kind `first` yields when this term holds
  Text words;

  [[nodiscard]] bool is_about_probe() const { return kind <= Kind::refused; }
  [[nodiscard]] bool is_about_key() const { return kind == Kind::key || kind == Kind::not_key; }
};

// Only a bare row can be a `product` of hardware keys, or belong to a `device`.
enum class Rule : uint8_t { any, all, first, value, table, product, device };

struct RowRange {
  uint16_t start;
  uint16_t count;
};

// A key has a row in its section, with rocisa's value. It may also have a row in k_bare_section,
// with the fact that its name states.
struct Key {
  struct {
    Text name, section, meaning, caveat, source;
  } texts;
  Rule rule;
  bool has_control;    // `otherwise` counts only if a term of `control` holds
  bool has_own_probes; // a probed bare row, about which a 0 in the section's row says nothing
  uint8_t since;       // the revision of the catalogue that added the row
  uint16_t section_row;
  uint16_t bare_row;
  RowRange terms;
  RowRange present_if;
  RowRange control;
  RowRange instead; // the product to take where that of `terms` is absent
  Text ask;         // where to find a fact that belongs to a device
  Value otherwise;

  // Each is NUL-terminated, like every text here.
  [[nodiscard]] std::string_view name() const { return texts.name.view(); }
  [[nodiscard]] std::string_view section() const { return texts.section.view(); }
  [[nodiscard]] std::string_view meaning() const { return texts.meaning.view(); }
  [[nodiscard]] std::string_view source() const { return texts.source.view(); }

  // How the value can differ from the bare key's.
  [[nodiscard]] std::string_view caveat() const { return texts.caveat.view(); }
};

struct Processor {
  std::string_view name;
  std::string_view members; // of a generic target, separated by spaces
  bool has_sramecc;
  bool has_xnack;
  bool lacks_constants;
  bool matrix_is_known;
  uint8_t since;
  uint8_t features_from_llvm; // older compilers know the processor, but refuse its features
  RowRange matrix;            // in k_matrix_rows
  Value integrated;
};

// A matrix instruction in one wave size.
struct MatrixForm {
  struct {
    uint8_t a, b, c, d, index, scale; // 0 for an operand that it lacks
  } registers;
  Text example; // empty if the target lacks the wave size
};

struct MatrixRow {
  Text mnemonic;
  Text a_type, b_type, c_type, d_type;
  Text accumulator_file;
  uint16_t m, n, k, blocks, register_alignment;
  bool sparse, scaled;
  uint16_t cycles; // 0 if not known
  MatrixForm wave32, wave64;
};

struct Product {
  Text name;
  Text processor;
};

struct DeviceIds {
  Text processor;
  Text pci_ids; // separated by spaces
};

// For a processor that is sold both integrated and discrete.
struct DeviceKind {
  Text pci_id;
  bool integrated;
};

// Something that a toolchain says wrongly.
struct KnownError {
  bool of_comgr; // else of LLVM
  Text from;     // the first version with the error, or empty
  Text before;   // the first version without it, or empty
  Text targets;  // patterns
  Text facts;    // patterns of mnemonics or of the names of limits
  bool is_yes_or_no;
  Value theirs;
  Text reason;
};

// The newest LLVM against which the known errors were checked.
struct SeenVersions {
  std::string_view by_itself;
  std::string_view under_comgr;
};

// The names of one group are one instruction, and stand together.
struct SpeltName {
  uint16_t group;
  Text name;
  Text where; // patterns of the processors on which the name has this meaning
  Text meaning;
};

// Some assemblers want a destination in a load to LDS, which the chip ignores.
struct IgnoredDestination {
  Text prefix;
  Text modifier;
};

struct Named {
  std::string_view name;
  std::string_view text;
};

// Covers the catalogue and the code that turns questions into answers.
extern const std::string_view k_catalogue_hash;

extern const int k_catalogue_revision;
extern const int k_listed_llvm_version; // the newest whose mnemonics are all listed

inline constexpr size_t k_most_keys = 1024;
extern const size_t k_section_key_count;

extern const std::span<const Key> k_keys; // the sections' rows, then the bare ones
extern const std::span<const Term> k_terms;
extern const std::span<const Probe> k_probes;
extern const std::span<const Processor> k_processors;
extern const std::span<const Value> k_table_values; // a row per processor, a column per key
extern const std::span<const Named> k_families;
extern const std::span<const MatrixRow> k_matrix_rows;
extern const std::span<const Product> k_products;
extern const std::span<const KnownError> k_known_errors;
extern const SeenVersions k_seen_llvm;
extern const std::span<const SpeltName> k_spelt_names;
extern const std::span<const Text> k_encoding_suffixes;
extern const IgnoredDestination k_ignored_destination;
extern const std::span<const Text> k_listed_mnemonics; // sorted
extern const std::span<const DeviceIds> k_device_ids;
extern const std::span<const DeviceKind> k_device_kinds;

} // namespace libcaps
