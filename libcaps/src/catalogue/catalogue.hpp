// Look-ups in the catalogue, and the pure step from verdicts to values.
#pragma once

#include "catalogue/tables.hpp"

#include <array>
#include <string>
#include <vector>

namespace libcaps {

inline constexpr std::array<std::string_view, 6> k_sections{"asmCaps", "archCaps",      "regCaps",
                                                            "asmBugs", "toolchainCaps", "hardware"};

inline size_t index_of(const Key& key) { return static_cast<size_t>(&key - k_keys.data()); }

inline std::span<const Term> terms_in(TermRange range) {
  return k_terms.subspan(range.start, range.count);
}

// Takes "HasMFMA" or "asmCaps.HasMFMA".
const Key* find_key(std::string_view name);

// Throws CAPS_BAD_INPUT with a suggestion.
const Key& key_named(std::string_view name);

// "; did you mean X?", or "" if no key is near.
std::string key_suggestion(std::string_view name);

const Processor* find_processor(std::string_view name);

// The JSON text of a part of the catalogue that is not compiled to tables; empty if there is none.
std::string_view catalogue_document(std::string_view name);

// A null processor is one that the catalogue does not cover.
Value table_value(const Key& key, const Processor* processor);

// One value per key, from whether each of k_probes assembled.
std::vector<Value> derive(const Processor* processor, const std::vector<bool>& accepted);

} // namespace libcaps
