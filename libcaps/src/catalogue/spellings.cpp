#include "catalogue/spellings.hpp"

#include "model/source.hpp"
#include "support/lists.hpp"

#include <algorithm>

namespace libcaps {
namespace {

// The operands with a destination that a load to LDS ignores taken out or put in; else empty.
std::string with_other_destination(std::string_view mnemonic, std::string_view operands) {
  if (!mnemonic.starts_with(k_ignored_destination.prefix.view()) ||
      std::ranges::count(words_in(operands), k_ignored_destination.modifier.view()) == 0) {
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

std::string meanings_in_words(std::string_view mnemonic) {
  Strings described;
  for (const SpeltName& entry : k_spelt_names) {
    if (entry.name.view() == mnemonic) {
      const std::string where = join(split(entry.where.view(), " "), " and ");
      described.push_back(
          fmt::format("{} on {}", entry.meaning.view(), replace_all(where, "?", "x")));
    }
  }
  return join(described, ", and ");
}

} // namespace

Strings other_names(std::string_view mnemonic, const Target& target, const Target* from) {
  std::vector<uint16_t> meanings;
  for (const SpeltName& entry : k_spelt_names) {
    if (entry.name.view() == mnemonic && (from == nullptr || from->matches(entry.where.view()))) {
      meanings.push_back(entry.group);
    }
  }
  if (meanings.size() > 1) {
    throw Error(CAPS_BAD_INPUT, "{} is {}; say with --from which target it was written for",
                mnemonic, meanings_in_words(mnemonic));
  }
  Strings names;
  for (const uint16_t group : meanings) {
    for (const SpeltName& entry :
         std::ranges::equal_range(k_spelt_names, group, {}, &SpeltName::group)) {
      if (entry.name.view() != mnemonic && target.matches(entry.where.view())) {
        names.emplace_back(entry.name.view());
      }
    }
  }
  return names;
}

Strings all_spelt_names() {
  return transformed(k_spelt_names,
                     [](const SpeltName& entry) { return std::string(entry.name.view()); });
}

std::string bare_mnemonic(std::string_view code) {
  std::string mnemonic = lower(leading_word(code));
  for (const Text suffix : k_encoding_suffixes) {
    if (mnemonic.ends_with(suffix.view())) {
      return mnemonic.substr(0, mnemonic.size() - suffix.size);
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
