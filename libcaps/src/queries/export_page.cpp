// The answers as a page for a reader. Its script reads them from JSON inside it.
#include "export_page.hpp"

#include "catalogue/rule_text.hpp"
#include "queries/export.hpp"
#include "support/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

// For each target, the assembler's objection to each probe. A snapshot has none.
Json evidence(Provider& provider, const Exported& exported) {
  Json all = Json::array();
  if (provider.description().kind != "snapshot") {
    for (const auto& answer : provider.ask_each(Question::Kind::probes, exported.targets)) {
      all.push_back(decode_objections(answer.value()));
    }
  }
  return all;
}

Json row_of(const Key& key, const Exported& exported) {
  Json cells = Json::array();
  for (const Values& values : exported.values) {
    const Value value = values[index_of(key)];
    cells.push_back(is_known(value) ? Json(value) : Json(value == k_absent ? "-" : "?"));
  }
  return {{"name", key.name},
          {"section", key.section},
          {"meaning", key.meaning},
          {"caveat", key.caveat},
          {"source", key.source},
          {"rule", rule_of(key)},
          {"probes", probes_behind(key)},
          {"values", std::move(cells)}};
}

} // namespace

std::string export_as_page(Provider& provider, const Exported& exported) {
  Json data{{"toolchain", exported.toolchain}, {"objections", evidence(provider, exported)}};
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
    if (!key.caveat.empty() || std::ranges::any_of(exported.values, differs)) {
      data["keys"].push_back(row_of(bare_key(key), exported));
    }
    data["keys"].push_back(row_of(key, exported));
  }
  // No text may end the script element that holds it.
  std::string script;
  for (const char c : dump_json(data)) {
    script += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  }
  constexpr std::string_view marker = "\"DATA\"";
  std::string page = k_export_page;
  return page.replace(page.find(marker), marker.size(), script);
}

} // namespace libcaps
