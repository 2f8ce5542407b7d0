#include "catalogue/known_errors.hpp"

#include "catalogue/spellings.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr size_t k_common_start = 4; // compile.py checks that no pattern has a wildcard before

// "23.0.0git" is 23, 0, 0.
std::vector<uint64_t> numbers_of_version(std::string_view version) {
  std::vector<uint64_t> numbers;
  for (const std::string_view part : split(version, ".")) {
    const std::string_view digits(part.begin(), std::ranges::find_if_not(part, is_digit));
    numbers.push_back(parse_number(digits).value_or(0));
  }
  return numbers;
}

bool is_false_instruction(const KnownError& error) {
  return error.is_yes_or_no && error.theirs == 1 && !error.of_comgr;
}

} // namespace

bool is_in_version(const KnownError& error, std::string_view version) {
  const auto numbers = numbers_of_version(version);
  return numbers >= numbers_of_version(error.from.view()) &&
         (error.before.size == 0 || numbers < numbers_of_version(error.before.view()));
}

bool may_be_fixed_in(const KnownError& error, std::string_view llvm_version) {
  constexpr uint64_t first_with_minor = 18; // from then on releases are N.1, and other builds N.0
  const auto numbers = numbers_of_version(llvm_version);
  return numbers.size() < 2 || (numbers[0] >= first_with_minor && numbers[1] == 0) ||
         numbers >
             numbers_of_version(error.of_comgr ? k_seen_llvm.under_comgr : k_seen_llvm.by_itself);
}

bool is_about(const KnownError& error, const Target& target, std::string_view fact) {
  return matches_any_glob(error.facts.view(), fact) && target.matches(error.targets.view());
}

bool has_known_false_instructions(const Target& target) {
  return std::ranges::any_of(k_known_errors, [&](const KnownError& error) {
    return is_false_instruction(error) && target.matches(error.targets.view());
  });
}

bool is_known_false_instruction(const Target& target, std::string_view mnemonic) {
  const std::string name = bare_mnemonic(mnemonic);
  return std::ranges::any_of(k_known_errors, [&](const KnownError& error) {
    // `isa` asks of thousands of names, so a cheap test of their first letters comes first.
    return is_false_instruction(error) &&
           contains(error.facts.view(), std::string_view(name).substr(0, k_common_start)) &&
           is_about(error, target, name);
  });
}

} // namespace libcaps
