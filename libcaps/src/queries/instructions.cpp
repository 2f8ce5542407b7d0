// Which instructions exist, whatever their operands.
#include "catalogue/mnemonics.hpp"
#include "queries.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr size_t k_most_patterns = 64;

const char* status_of(Existence existence) {
  switch (existence) {
  case Existence::exists:
    return "exists";
  case Existence::not_on_target:
    return "notOnThisGpu";
  default:
    return "noSuchInstruction";
  }
}

bool matches_any(const Strings& patterns, const std::string& mnemonic) {
  return patterns.empty() || std::ranges::any_of(patterns, [&](const std::string& pattern) {
           return matches_pattern(pattern, mnemonic);
         });
}

Strings mnemonics_in(const Strings& lists) {
  Strings mnemonics;
  for (const std::string& list : lists) {
    const auto words = split(list, " \t\r\n,;");
    for (const std::string_view word : words) {
      if (!is_mnemonic(mnemonics.emplace_back(lower(word))) ||
          (words.size() > 1 && !contains(word, "_"))) {
        throw Error(CAPS_BAD_INPUT, "{} is not a mnemonic; `asm` takes operands", quote(list));
      }
    }
  }
  if (mnemonics.empty()) {
    throw Error(CAPS_BAD_INPUT, "no mnemonic was named");
  }
  return mnemonics;
}

// A slip must not read as "no". A name that is like none we know may be a newer instruction.
void refuse_near_miss(const std::string& mnemonic) {
  if (const std::string_view near = nearest_mnemonic(mnemonic); !near.empty()) {
    throw Error(CAPS_BAD_INPUT, "{} is not an instruction; did you mean {}?", quote(mnemonic),
                near);
  }
}

} // namespace

Partial<api::HasResult> run_has(Context& context, const api::HasRequest& request) {
  const std::vector<Target> targets = context.targets(request.targets);
  const Strings mnemonics = mnemonics_in(request.mnemonics);
  context.limit_work(mnemonics.size(), "mnemonics", targets);
  Partial<api::HasResult> result;
  const auto add_target = [&](const Target& target, const std::string& answer) {
    const bool is_first = result.value.targets.empty();
    auto& entries = result.value.targets[target.name()];
    for (size_t index = 0; index < mnemonics.size(); ++index) {
      const auto existence = static_cast<Existence>(answer.at(index));
      if (is_first && existence == Existence::unknown_name) { // then it is so on every target
        refuse_near_miss(mnemonics[index]);
      }
      entries.push_back({mnemonics[index], existence == Existence::exists, status_of(existence)});
    }
  };
  for_each_answer(targets, context.provider().existence_on_chip(targets, mnemonics), result.errors,
                  add_target);
  result.value.toolchain = context.provider().identity();
  return result;
}

Partial<api::IsaResult> run_isa(Context& context, const api::IsaRequest& request) {
  const std::vector<Target> targets = context.targets(request.targets);
  Strings patterns = request.patterns;
  if (patterns.size() > k_most_patterns || join(patterns, "").size() > k_most_patterns * 100) {
    throw Error(CAPS_BAD_INPUT, "a call may have {} short patterns at most", k_most_patterns);
  }
  std::ranges::transform(patterns, patterns.begin(), lower);
  Partial<api::IsaResult> result{{{context.provider().identity()}, {}, true}};
  const auto add_target = [&](const Target& target, const InstructionSet& set) {
    result.value.complete = result.value.complete && set.is_complete;
    std::ranges::copy_if(set.mnemonics, std::back_inserter(result.value.targets[target.name()]),
                         [&](const std::string& name) { return matches_any(patterns, name); });
  };
  for_each_answer(targets, context.provider().instruction_sets_on_chip(targets), result.errors,
                  add_target);
  if (!result.value.complete) {
    result.warnings.push_back(fmt::format("this toolchain does not show its table of instructions, "
                                          "so any that LLVM {} lacks are missing",
                                          k_listed_llvm_version));
  }
  return result;
}

} // namespace libcaps
