// The answers as a page for a reader. Its script reads them from JSON inside it.
#include "export_page.hpp"

#include "catalogue/rule_text.hpp"
#include "queries/export.hpp"
#include "support/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

// The assembler's distinct objections, and for each target and probe the place of its own among
// them. A snapshot has none.
void add_evidence(Provider& provider, const Exported& exported, Json& data) {
  std::vector<std::string_view> texts;
  const bool is_snapshot = provider.description().kind == "snapshot";
  const Answers answers =
      is_snapshot ? Answers() : provider.ask_each(Question::Kind::probes, exported.targets);
  Json& places = data["objections"] = Json::array();
  for (const auto& answer : answers) {
    std::vector<size_t> own;
    for (const std::string_view objection : decode_objections(answer.value())) {
      own.push_back(static_cast<size_t>(std::ranges::find(texts, objection) - texts.begin()));
      if (own.back() == texts.size()) {
        texts.push_back(objection);
      }
    }
    places.push_back(own);
  }
  data["objectionTexts"] = texts;
}

Json row_of(const Key& key, const Exported& exported) {
  Json cells = Json::array();
  for (const Values& values : exported.values) {
    const Value value = values[index_of(key)];
    cells.push_back(is_known(value) ? Json(value) : Json(value == k_absent ? "-" : "?"));
  }
  return {{"name", key.name()},           {"section", key.section()},  {"meaning", key.meaning()},
          {"caveat", key.caveat()},       {"source", key.source()},    {"rule", rule_of(key)},
          {"probes", probes_behind(key)}, {"values", std::move(cells)}};
}

} // namespace

std::string export_as_page(Provider& provider, const Exported& exported) {
  Json data{{"toolchain", exported.toolchain}};
  add_evidence(provider, exported, data);
  for (const Target& target : exported.targets) {
    data["targets"].push_back({{"name", target.name()}, {"wave32", target.has_wave(32)}});
  }
  for (const Probe& probe : k_probes) {
    data["probes"].push_back({{"source", probe.source}, {"wave64", probe.wave64}});
  }
  for (const Key& key : section_keys()) {
    const auto differs = [&](const Values& values) {
      return values[index_of(key)] != values[index_of(bare_key(key))];
    };
    if (!key.caveat().empty() || std::ranges::any_of(exported.values, differs)) {
      data["keys"].push_back(row_of(bare_key(key), exported));
    }
    data["keys"].push_back(row_of(key, exported));
  }
  // No text may end the script element that holds it.
  return replace_all(k_export_page, "\"DATA\"", replace_all(dump_json(data), "<", "\\u003c"));
}

} // namespace libcaps
