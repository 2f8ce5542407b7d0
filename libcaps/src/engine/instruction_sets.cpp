#include "engine/instruction_sets.hpp"

#include "catalogue/mnemonics.hpp"
#include "catalogue/spellings.hpp"

#include <algorithm>

namespace libcaps {

// Our own list stands in for the table of a toolchain that does not show one.
InstructionSet candidates_in(std::string_view table) {
  std::vector<std::string_view> names = table.empty() ? listed_mnemonics() : split(table, " ");
  if (!std::ranges::is_sorted(names)) {
    std::ranges::sort(names);
  }
  Strings spelt = all_spelt_names();
  std::ranges::sort(spelt);
  const auto middle = names.insert(names.end(), spelt.begin(), spelt.end());
  std::ranges::inplace_merge(names, middle);
  return {{names.begin(), std::ranges::unique(names).begin()}, !table.empty()};
}

std::vector<Question> existence_questions(std::span<const TargetAndWave> targets,
                                          const Strings& mnemonics) {
  Strings groups;
  for (std::span rest(mnemonics); !rest.empty();) {
    const size_t count = std::min(rest.size(), k_mnemonics_per_question);
    groups.push_back(join(rest.first(count), " "));
    rest = rest.subspan(count);
  }
  std::vector<Question> questions;
  for (const auto& [target, wave64] : targets) {
    for (const std::string& group : groups) {
      questions.push_back({Question::Kind::existence, target, wave64, group});
    }
  }
  return questions;
}

std::vector<Result<std::string>> joined_by_target(std::span<const Result<std::string>> answers,
                                                  size_t targets) {
  std::vector<Result<std::string>> results(targets, std::string());
  for (size_t index = 0; index < answers.size(); ++index) {
    Result<std::string>& result = results[index / (answers.size() / targets)];
    if (result.error() == nullptr) {
      result = answers[index].map([&](const auto& more) { return result.value() + more; });
    }
  }
  return results;
}

} // namespace libcaps
