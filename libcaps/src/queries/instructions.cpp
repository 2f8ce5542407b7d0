// Which instructions exist, whatever their operands.
#include "queries/operations.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

constexpr size_t k_most_patterns = 64;

const char* status_of(char existence) {
  switch (static_cast<Existence>(existence)) {
  case Existence::exists:
    return "exists";
  case Existence::not_on_target:
    return "notOnThisGpu";
  default:
    return "noSuchInstruction";
  }
}

// A pattern with no wildcard matches anywhere in a name.
bool matches_any(const Strings& patterns, const std::string& mnemonic) {
  return patterns.empty() || std::ranges::any_of(patterns, [&](const std::string& pattern) {
           const bool is_glob = pattern.find_first_of("*?[") != std::string::npos;
           return is_glob ? matches_glob(pattern, mnemonic) : contains(mnemonic, pattern);
         });
}

} // namespace

Json operations::has(Context& context, const Arguments& arguments) {
  const std::vector<Target> named = context.targets(arguments.with("targets").texts("targets"));
  Strings mnemonics;
  for (const std::string& list : arguments.with("mnemonics").texts("mnemonics")) {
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
  context.limit_work(mnemonics.size(), "mnemonics", named);
  const auto answers = context.provider().existence(named, mnemonics);
  Json result = context.new_result();
  add_by_target(result, named, answers, [&](const Target&, const std::string& answer) {
    Json entries = Json::array();
    for (size_t index = 0; index < mnemonics.size(); ++index) {
      Json& entry = entries.emplace_back();
      entry["mnemonic"] = mnemonics[index];
      entry["exists"] = answer.at(index) == static_cast<char>(Existence::exists);
      entry["status"] = status_of(answer[index]);
    }
    return entries;
  });
  return result;
}

Json operations::isa(Context& context, const Arguments& arguments) {
  const std::vector<Target> named = context.targets(arguments.with("targets").texts("targets"));
  Strings patterns = arguments.texts("patterns");
  if (patterns.size() > k_most_patterns || join(patterns, "").size() > k_most_patterns * 100) {
    throw Error(CAPS_BAD_INPUT, "a call may have {} short patterns at most", k_most_patterns);
  }
  std::ranges::transform(patterns, patterns.begin(), lower);
  const auto sets = context.provider().instruction_sets(named, nullptr);
  Json result = context.new_result();
  result["complete"] = true;
  add_by_target(result, named, sets, [&](const Target&, const InstructionSet& set) {
    result["complete"] = set.is_complete;
    Json mnemonics = Json::array();
    for (const std::string& mnemonic : set.mnemonics) {
      if (matches_any(patterns, mnemonic)) {
        mnemonics.push_back(mnemonic);
      }
    }
    return mnemonics;
  });
  return result;
}

} // namespace libcaps
