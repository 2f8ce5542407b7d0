// Every spelling of a target, and the one canonical form they lead to.
#pragma once

#include "catalogue/catalogue.hpp"
#include "support/error.hpp"

namespace libcaps {

inline constexpr const char* k_triple = "amdgcn-amd-amdhsa";

struct Target {
  std::string processor;
  std::optional<bool> sramecc; // unset: either
  std::optional<bool> xnack;
  const Processor* entry = nullptr; // null where the catalogue does not cover the processor

  // Such as "gfx90a:sramecc+:xnack-".
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool has_wave(int size) const;
  [[nodiscard]] int default_wave() const { return has_wave(32) ? 32 : 64; }

  // `requested`, or the default for 0. Throws CAPS_BAD_INPUT for a size that the target lacks.
  [[nodiscard]] int wave(int requested) const;

  // Whether an assembler must be told to use wave64 for `requested`. Throws as wave() does.
  [[nodiscard]] bool needs_wave64(int requested) const {
    return requested != 0 && wave(requested) != default_wave();
  }

  // Whether any of these patterns, such as "gfx90a gfx11??", names it, or all that it stands for.
  [[nodiscard]] bool matches(std::string_view patterns) const {
    return matches_processor(patterns, processor);
  }

  bool operator==(const Target&) const = default;
};

inline bool is_generic(const Target& target) { return target.processor.ends_with("-generic"); }

// gfx90a:xnack- becomes gfx90a_xnack_off, and gfx11-generic becomes gfx11_generic.
std::string identifier_of(const Target& target);

// What HIP's device pass defines for the target, such as __gfx11_generic__.
std::string target_macro(const Target& target);

// One concrete or generic target, in any spelling that docs/targets.md lists. Throws
// CAPS_BAD_INPUT.
Target parse_target(std::string_view text);

struct Family {
  std::string_view name;
  std::vector<Target> members;
};

// A list as it was typed. What a family, `all` and `native` stand for depends on a toolchain or on
// a host, so the caller expands them.
enum class TargetWord { all, native };
using TargetItem = std::variant<Target, Family, TargetWord>;
std::vector<TargetItem> parse_target_list(std::string_view text);

// Whether an argument is meant as targets, even if wrongly, and not as a path or a toolchain.
bool looks_like_target(std::string_view text);

// Throws CAPS_BAD_INPUT, with the reason, if clang would refuse these as one build's offload
// targets.
void check_offload_list(std::span<const Target> targets);

// (9, 0, 10) is gfx90a. Empty if the numbers cannot make a name.
std::string processor_name(uint64_t major, uint64_t minor, uint64_t stepping);

// The reverse; nothing for a generic target.
std::optional<std::array<int, 3>> processor_version(std::string_view processor);

// Whether a name has the shape of a concrete or generic processor's.
bool is_processor_name(std::string_view name);

// Orders names by generation: gfx90a, gfx942, gfx1010.
bool precedes(std::string_view a, std::string_view b);
// In that order, and each once.
Strings sorted_targets(Strings names);

// Whether `all` includes this processor where a toolchain knows it.
inline bool is_among_all(std::string_view processor) {
  return !precedes(processor, "gfx800") && !processor.ends_with("-generic");
}

// The message for a key whose value is k_unknown, with the reason.
std::string why_not_known(const Key& key, const Target& target);

// Throws CAPS_ABSENT or CAPS_NOT_KNOWN, with the reason, if the key has no value.
Value known_value(const Key& key, const Target& target, Value value);

// The error for a name that neither the catalogue nor any toolchain knows.
Error not_a_target(std::string_view name);

} // namespace libcaps
