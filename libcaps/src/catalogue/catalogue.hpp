// Look-ups in the catalogue, and the pure step from objections to values.
#pragma once

#include "catalogue/tables.hpp"
#include "model/answers.hpp"

#include <array>
#include <string>
#include <vector>

namespace libcaps {

inline constexpr std::array<std::string_view, 6> k_sections{"asmCaps", "archCaps",      "regCaps",
                                                            "asmBugs", "toolchainCaps", "hardware"};

inline constexpr std::string_view k_bare_section = "bare";

using Values = std::vector<Value>; // one for each of k_keys

inline size_t index_of(const Key& key) { return static_cast<size_t>(&key - k_keys.data()); }

inline std::span<const Term> terms_in(RowRange range) {
  return k_terms.subspan(range.start, range.count);
}

inline std::span<const Key> section_keys() { return k_keys.first(k_section_key_count); }
inline std::span<const Key> bare_keys() { return k_keys.subspan(k_section_key_count); }
inline bool is_bare(const Key& key) { return index_of(key) >= k_section_key_count; }

// The two rows of a key, given either. They are the same row if it has no bare one.
inline const Key& section_key(const Key& key) { return k_keys[key.section_row]; }
inline const Key& bare_key(const Key& key) { return k_keys[key.bare_row]; }

// "HasMFMA" gives the bare row if there is one, and "asmCaps.HasMFMA" the section's.
const Key* find_key(std::string_view name);

// Throws CAPS_BAD_INPUT with a suggestion.
const Key& key_named(std::string_view name);

// "; did you mean X?", or "" if no key is near.
std::string key_suggestion(std::string_view name);

const Processor* find_processor(std::string_view name);

// Whether any of these patterns, such as "gfx90a gfx11??", names the processor, or each member of
// a generic one.
bool matches_processor(std::string_view patterns, std::string_view processor);

// gfx1250-strict is an early stepping of gfx1250, and shares its version and its tables.
constexpr std::string_view without_stepping_suffix(std::string_view processor) {
  constexpr std::string_view suffix = "-strict";
  return processor.substr(0, processor.size() - (processor.ends_with(suffix) ? suffix.size() : 0));
}

// From here on, a null processor is one that the catalogue does not cover.
inline bool takes_constants_from_toolchain(const Processor* processor) {
  return processor == nullptr || processor->lacks_constants;
}

Value table_value(const Key& key, const Processor* processor);

// The same, but a constant that was measured fills what the catalogue lacks.
Value constant_value(const Key& key, const Processor* processor, const Constants& measured);

// From the assembler's objection to each of k_probes, which is empty if it has none.
Values derive(const Processor* processor, std::span<const std::string_view> objections,
              const Constants& measured = {});

// For values stored by revision 1, which had no bare rows: fills each unknown one that the tables
// or the sections' rows can tell.
void complete_bare_values(const Processor* processor, Values& values);

} // namespace libcaps
