// Whether a chip can run another processor's code, as HSA_OVERRIDE_GFX_VERSION makes it do.
#pragma once

#include "catalogue/tables.hpp"
#include <string>

namespace libcaps {

// From best to worst, apart from the last.
enum class OverrideSafety : uint8_t { safe, likely_safe, per_kernel, unsafe, not_known };

struct OverrideVerdict {
  OverrideSafety safety;
  std::string_view reason; // a clause in lower case, which lasts as long as the process

  [[nodiscard]] bool is_advisable() const { return safety <= OverrideSafety::likely_safe; }
};

// Both are processors' names without features, such as "gfx1031" and "gfx1030". A pair that
// probes/overrides.json does not list is never safe.
OverrideVerdict judge_override(std::string_view chip, std::string_view code);

// The sentence about an override that is set. `judgement` is such as "is unsafe".
std::string override_in_words(std::string_view variable, std::string_view chip,
                              std::string_view code, std::string_view judgement,
                              std::string_view reason);

// A pair of probes/overrides.json.
struct OverridePair {
  Text chip;
  Text code;
  OverrideSafety safety;
  Text reason;
};

extern const std::span<const OverridePair> k_override_pairs;

} // namespace libcaps
