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

struct Probe {
  std::string_view source;
  bool wave64; // else the target's default
};

struct Term {
  enum class Kind : uint8_t { probe, key, not_key };
  Kind kind;
  uint16_t index; // into k_probes or k_keys
  int32_t value;  // what a rule of kind `first` yields when this term holds
};

enum class Rule : uint8_t { any, all, first, value, table };

struct TermRange {
  uint16_t start;
  uint16_t count;
};

struct Key {
  std::string_view name; // NUL-terminated, like every text here
  std::string_view section;
  std::string_view meaning;
  std::string_view caveat;
  std::string_view source;
  Rule rule;
  TermRange terms;
  TermRange present_if;
  Value otherwise;
};

struct Processor {
  std::string_view name;
  std::string_view members; // of a generic target, separated by spaces
  bool has_sramecc;
  bool has_xnack;
  Value integrated;
};

struct Named {
  std::string_view name;
  std::string_view text;
};

// Covers the catalogue and the code that turns questions into answers.
extern const std::string_view k_catalogue_hash;

inline constexpr size_t k_most_keys = 1024;

extern const std::span<const Key> k_keys;
extern const std::span<const Term> k_terms;
extern const std::span<const Probe> k_probes;
extern const std::span<const Processor> k_processors;
extern const std::span<const Value> k_table_values; // a row per processor, a column per key
extern const std::span<const Named> k_families;
extern const std::span<const Named> k_documents;

} // namespace libcaps
