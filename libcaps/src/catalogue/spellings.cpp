#include "catalogue/spellings.hpp"

#include "model/source.hpp"
#include "support/json.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

struct SpellingRules {
  SpellingRules() {
    for (const Json& meaning : document.at("meanings")) {
      for (const auto& name : meaning.at("names").items()) {
        meanings.emplace(name.key(), &meaning);
      }
    }
  }

  Json document = parse_json(catalogue_document("spellings"), "the spelling rules");
  Strings suffixes = document.at("encodingSuffixes").get<Strings>();
  std::multimap<std::string, const Json*, std::less<>> meanings;
};

const SpellingRules& spelling_rules() {
  static const auto* const rules = new SpellingRules;
  return *rules;
}

std::string_view leading_word(std::string_view code) {
  return {code.begin(), std::ranges::find_if_not(code, is_word_character)};
}

// The operands with a destination that a load to LDS ignores taken out or put in; else empty.
std::string with_other_destination(std::string_view mnemonic, std::string_view operands) {
  const Json& rule = spelling_rules().document.at("ignoredDestination");
  if (!mnemonic.starts_with(rule.at("prefix").get_ref<const std::string&>()) ||
      std::ranges::count(words_in(operands), rule.at("modifier").get<std::string>()) == 0) {
    return "";
  }
  std::vector<size_t> commas;
  int depth = 0;
  for (size_t at = 0; at < operands.size(); ++at) {
    depth += contains("[(", operands.substr(at, 1)) ? 1 : 0;
    depth -= contains("])", operands.substr(at, 1)) ? 1 : 0;
    if (operands[at] == ',' && depth == 0) {
      commas.push_back(at);
    }
  }
  const size_t first = operands.find_first_not_of(k_blanks);
  // Tensile also puts commas between modifiers, so the resource's place tells the two forms apart.
  const auto resource_after = [&](size_t comma) {
    const std::string_view next =
        comma < commas.size() ? trim(operands.substr(commas[comma] + 1)) : "";
    return next.starts_with("s[") || next.starts_with("ttmp[");
  };
  if (resource_after(0)) {
    return fmt::format("{}v0, {}", operands.substr(0, first), operands.substr(first));
  }
  return resource_after(1)
             ? fmt::format("{}{}", operands.substr(0, first), trim(operands.substr(commas[0] + 1)))
             : "";
}

} // namespace

Strings other_names(std::string_view mnemonic, const Target& target, const Target* from) {
  const auto [first, last] = spelling_rules().meanings.equal_range(mnemonic);
  std::vector<const Json*> meanings;
  Strings described;
  for (auto entry = first; entry != last; ++entry) {
    const std::string where = entry->second->at("names").at(entry->first);
    described.push_back(fmt::format("{} on {}", entry->second->value("meaning", ""), where));
    if (from == nullptr || from->matches(where)) {
      meanings.push_back(entry->second);
    }
  }
  if (meanings.size() > 1) {
    throw Error(CAPS_BAD_INPUT, "{} is {}; say with --from which target it was written for",
                mnemonic, join(described, ", and "));
  }
  Strings names;
  for (const Json* meaning : meanings) {
    for (const auto& [name, where] : meaning->at("names").items()) {
      if (name != mnemonic && target.matches(where.get_ref<const std::string&>())) {
        names.push_back(name);
      }
    }
  }
  return names;
}

Strings all_spelt_names() {
  Strings names;
  for (const auto& [name, meaning] : spelling_rules().meanings) {
    names.push_back(name);
  }
  return names;
}

std::string bare_mnemonic(std::string_view code) {
  std::string mnemonic = lower(leading_word(code));
  for (const std::string& suffix : spelling_rules().suffixes) {
    if (mnemonic.ends_with(suffix)) {
      return mnemonic.substr(0, mnemonic.size() - suffix.size());
    }
  }
  return mnemonic;
}

Strings other_spellings(std::string_view code, const Target& target, const Target* from) {
  const std::string_view typed = leading_word(code);
  const std::string mnemonic = bare_mnemonic(code);
  const std::string suffix = lower(typed.substr(mnemonic.size()));
  const std::string_view operands = code.substr(typed.size());
  const std::string other_operands = with_other_destination(mnemonic, operands);

  Strings spellings;
  const auto add = [&](const std::string& name, std::string_view rest) {
    spellings.push_back(fmt::format("{}{}", typed == upper(typed) ? upper(name) : name, rest));
  };
  const Strings names = other_names(mnemonic, target, from);
  for (const std::string& name : names) {
    add(name + suffix, operands);
  }
  if (!other_operands.empty()) {
    spellings.push_back(fmt::format("{}{}", typed, other_operands));
    for (const std::string& name : names) {
      add(name + suffix, other_operands);
    }
  }
  if (suffix == "_e32") { // a later generation may have the instruction only in the long encoding
    for (const std::string& name : names) {
      add(name, operands);
    }
    add(mnemonic, operands);
  }
  return spellings;
}

} // namespace libcaps
