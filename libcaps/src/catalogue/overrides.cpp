#include "catalogue/overrides.hpp"

#include "catalogue/target.hpp"

namespace libcaps {

OverrideVerdict judge_override(std::string_view chip, std::string_view code) {
  if (chip == code && !chip.empty()) {
    return {OverrideSafety::safe, "it is the chip's own code"};
  }
  for (const OverridePair& pair : k_override_pairs) {
    if (pair.chip.view() == chip && pair.code.view() == code) {
      return {pair.safety, pair.reason.view()};
    }
  }
  const auto chip_version = processor_version(chip);
  const auto code_version = processor_version(code);
  if (chip_version && code_version && chip_version->front() != code_version->front()) {
    return {OverrideSafety::unsafe, "they are of different generations, whose instructions "
                                    "differ, and newer runtimes refuse such an override"};
  }
  return {OverrideSafety::not_known, "it is not known how the two differ"};
}

std::string override_in_words(std::string_view variable, std::string_view chip,
                              std::string_view code, std::string_view judgement,
                              std::string_view reason) {
  return fmt::format("{} makes {} run code for {}, which {}: {}", variable,
                     chip.empty() ? "an unknown chip" : chip, code, judgement, reason);
}

} // namespace libcaps
