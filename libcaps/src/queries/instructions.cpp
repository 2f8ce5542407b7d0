// Which instructions exist, whatever their operands. `has` takes builtins among them.
#include "queries.hpp"
#include "queries/assembly_input.hpp"
#include "queries/builtins.hpp"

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

Strings mnemonics_in(const Strings& lists) {
  Strings mnemonics;
  for (const std::string& list : lists) {
    const auto words = split(list, " \t\r\n,;");
    for (const std::string_view word : words) {
      if (looks_like_builtin(word)) {
        mnemonics.emplace_back(word);
      } else if (!is_mnemonic(mnemonics.emplace_back(lower(word))) ||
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

// A name that is unknown is so on every target, so only the first need look for a slip.
api::Existence mnemonic_entry(const std::string& mnemonic, Existence existence, bool is_first) {
  if (is_first && existence == Existence::unknown_name) {
    refuse_near_miss(mnemonic);
  }
  return {mnemonic, existence == Existence::exists, status_of(existence)};
}

} // namespace

bool matches_any(const Strings& patterns, std::string_view name) {
  return patterns.empty() || std::ranges::any_of(patterns, [&](const std::string& pattern) {
           return matches_pattern(pattern, name);
         });
}

Strings checked_patterns(Strings patterns) {
  if (patterns.size() > k_most_patterns || join(patterns, "").size() > k_most_patterns * 100) {
    throw Error(CAPS_BAD_INPUT, "a call may have {} short patterns at most", k_most_patterns);
  }
  std::ranges::transform(patterns, patterns.begin(), lower);
  return patterns;
}

Partial<api::HasResult> run_has(Context& context, const api::HasRequest& request) {
  const auto wave = static_cast<int>(request.wave);
  const std::vector<Target> targets = context.targets(request.targets, wave);
  const Strings names = mnemonics_in(request.mnemonics);
  context.limit_work(names.size(), "mnemonics", targets);
  Strings builtins;
  Strings mnemonics;
  std::ranges::partition_copy(names, std::back_inserter(builtins), std::back_inserter(mnemonics),
                              looks_like_builtin);
  Provider& provider = context.provider();
  const BuiltinTable compiled = builtins_of(provider, targets, builtins, wave);
  const Answers assembled = mnemonics.empty()
                                ? Answers(targets.size(), std::string())
                                : provider.existence_on_chip(targets, mnemonics, wave);
  Partial<api::HasResult> result;
  bool has_tried_leniency = false; // it is the toolchain's, so one target tells
  for (size_t index = 0; index < targets.size(); ++index) {
    const bool is_first = result.value.targets.empty();
    std::vector<api::Existence> entries;
    auto builtin = compiled[index].begin();
    size_t at = 0;
    for (const std::string& name : names) {
      const Result<api::Existence> entry =
          looks_like_builtin(name)
              ? *builtin++
              : assembled[index].map([&](const std::string& letters) {
                  return mnemonic_entry(name, static_cast<Existence>(letters.at(at++)), is_first);
                });
      if (entry.error() != nullptr) {
        add_error(result.errors, *entry.error());
      } else {
        entries.push_back(entry.value());
      }
    }
    if (!mnemonics.empty() && result.errors.empty() && targets[index].needs_wave64(wave) &&
        !std::exchange(has_tried_leniency, true)) {
      warn_if_lenient(provider, targets[index], wave, nullptr, result.warnings);
    }
    if (!entries.empty()) {
      result.value.targets[targets[index].name()] = std::move(entries);
    }
  }
  result.value.toolchain = (mnemonics.empty() ? provider.compiler() : provider).identity();
  if (!mnemonics.empty() && !builtins.empty()) {
    result.value.compiler = provider.compiler().identity();
  }
  return result;
}

Partial<api::IsaResult> run_isa(Context& context, const api::IsaRequest& request) {
  const std::vector<Target> targets = context.targets(request.targets);
  const Strings patterns = checked_patterns(request.patterns);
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
