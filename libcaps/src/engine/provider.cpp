#include "engine/provider.hpp"

#include "catalogue/known_errors.hpp"
#include "support/lists.hpp"

namespace libcaps {

Answers Provider::ask_each(Question::Kind kind, std::span<const Target> targets) {
  return ask(
      transformed(targets, [&](const Target& target) { return Question{kind, target.name()}; }));
}

Answers Provider::existence_on_chip(std::span<const Target> targets, const Strings& mnemonics,
                                    int wave) {
  auto answers = existence(targets, mnemonics, wave);
  for (size_t index = 0; index < targets.size(); ++index) {
    answers[index] = answers[index].map([&](std::string letters) {
      for (size_t at = 0; at < mnemonics.size(); ++at) {
        if (letters.at(at) == static_cast<char>(Existence::exists) &&
            is_known_false_instruction(targets[index], mnemonics[at])) {
          letters[at] = static_cast<char>(Existence::not_on_target);
        }
      }
      return letters;
    });
  }
  return answers;
}

std::vector<Result<InstructionSet>>
Provider::instruction_sets_on_chip(std::span<const Target> targets) {
  auto sets = instruction_sets(targets, nullptr);
  for (size_t index = 0; index < targets.size(); ++index) {
    if (!has_known_false_instructions(targets[index])) {
      continue;
    }
    sets[index] = sets[index].map([&](InstructionSet set) {
      std::erase_if(set.mnemonics, [&](const std::string& mnemonic) {
        return is_known_false_instruction(targets[index], mnemonic);
      });
      return set;
    });
  }
  return sets;
}

void Provider::require(const Target& target) {
  const Description& toolchain = description();
  if (!toolchain.knows(target.processor)) {
    throw Error(*values({&target, 1})[0].error());
  }
  if ((!target.sramecc && !target.xnack) || target.entry == nullptr) {
    return;
  }
  const auto llvm = parse_number(major_of(toolchain.llvm_version));
  if (llvm && *llvm < target.entry->features_from_llvm) {
    throw Error(CAPS_UNSUPPORTED_TARGET, "{} takes LLVM {}, and {} is LLVM {}", target.name(),
                target.entry->features_from_llvm, path(), *llvm);
  }
}

} // namespace libcaps
