#include "catalogue/rule_text.hpp"
#include "support/lists.hpp"

#include <algorithm>

namespace libcaps {
namespace {

std::string term_in_words(const Key& key, const Term& term) {
  if (term.kind == Term::Kind::number) {
    return std::to_string(term.value);
  }
  if (term.is_about_key()) {
    const Key& other = k_keys[term.index];
    const std::string name = is_bare(key) && !is_bare(other)
                                 ? fmt::format("{}.{}", other.section(), other.name())
                                 : std::string(other.name());
    const char* verb = term.kind == Term::Kind::key ? " is set" : " is not set";
    return key.rule == Rule::product ? name : name + verb;
  }
  const std::string_view source = k_probes[term.index].source;
  if (term.kind == Term::Kind::exists) {
    return fmt::format("`{}` exists", source.substr(0, source.find(' ')));
  }
  if (term.kind == Term::Kind::refused) {
    return fmt::format("the assembler says \"{}\"", term.words.view());
  }
  return contains(source, "\n") ? "a kernel descriptor assembles"
                                : fmt::format("`{}` assembles", source);
}

std::string terms_in_words(const Key& key, RowRange range, std::string_view separator) {
  const bool with_values = key.rule == Rule::first && range.start == key.terms.start;
  Strings words;
  for (const Term& term : terms_in(range)) {
    words.push_back((with_values ? fmt::format("{} if ", term.value) : "") +
                    term_in_words(key, term));
  }
  words.erase(std::ranges::unique(words).begin(), words.end());
  return join(words, separator);
}

std::string main_rule_of(const Key& key) {
  const auto terms = [&](std::string_view separator) {
    return terms_in_words(key, key.terms, separator);
  };
  switch (key.rule) {
  case Rule::value:
    return fmt::format("always {}", key.otherwise);
  case Rule::first:
    return fmt::format("{}, else {}", terms(", else "),
                       key.has_control && key.control.count == 0 ? "not known"
                                                                 : std::to_string(key.otherwise));
  case Rule::table:
    return key.section() == "hardware"
               ? "from the catalogue's table, or from the toolchain where the table has no value"
               : "from the catalogue's table, whatever the toolchain";
  case Rule::device:
    return fmt::format("belongs to a device; use {}", key.ask.view());
  case Rule::product:
    return terms(" * ") + (key.instead.count == 0 ? "" : ", or where that is absent ") +
           terms_in_words(key, key.instead, " * ");
  default:
    return "1 if " + terms(key.rule == Rule::all ? " and " : " or ");
  }
}

} // namespace

std::string rule_of(const Key& key) {
  std::string rule = main_rule_of(key);
  if (key.control.count > 0) {
    rule += fmt::format("; else {} if {}; else not known", key.otherwise,
                        terms_in_words(key, key.control, " or "));
  }
  if (key.present_if.count > 0) {
    rule += "; absent unless " + terms_in_words(key, key.present_if, " and ");
  }
  return rule;
}

std::vector<size_t> probes_behind(const Key& key) {
  std::vector<size_t> probes;
  const auto add = [&probes](size_t probe) { add_once(probes, probe); };
  for (const RowRange range : {key.terms, key.present_if, key.control}) {
    for (const Term& term : terms_in(range)) {
      if (term.is_about_probe()) {
        add(term.index);
      } else if (term.is_about_key()) {
        std::ranges::for_each(probes_behind(k_keys[term.index]), add);
      }
    }
  }
  return probes;
}

} // namespace libcaps
