// The answers as a file for a build, or for a reader.
#include "export_page.hpp"
#include "queries/operations.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

struct Answers {
  std::string toolchain; // safe inside a comment or a string of any of the formats
  std::vector<Target> targets;
  std::vector<Result<Values>> values;
};

// gfx90a:xnack- becomes gfx90a_xnack_off, and gfx11-generic becomes gfx11_generic.
std::string identifier_of(const Target& target) {
  std::string name = target.processor;
  std::ranges::replace(name, '-', '_');
  for (const auto& [feature, on] :
       {std::pair("_sramecc", target.sramecc), {"_xnack", target.xnack}}) {
    if (on) {
      name += fmt::format("{}{}", feature, *on ? "_on" : "_off");
    }
  }
  return name;
}

std::string definitions(const Answers& answers, std::string_view before, std::string_view after) {
  std::string text;
  for (size_t index = 0; index < answers.targets.size(); ++index) {
    text += '\n';
    for (const Key& key : section_keys()) {
      if (const Value value = answers.values[index].value()[index_of(key)]; is_known(value)) {
        text += fmt::format("{}CAPS_{}_{} {}{}\n", before, identifier_of(answers.targets[index]),
                            key.name, value, after);
      }
    }
  }
  return text;
}

std::string target_names(const Answers& answers, std::string_view separator) {
  Strings names(answers.targets.size());
  std::ranges::transform(answers.targets, names.begin(), &Target::name);
  return join(names, separator);
}

std::string as_header(const Answers& answers) {
  const std::string names = target_names(answers, " ");
  return fmt::format(
      "/* Made by `capsctl export` from {}. A key that a target lacks is not defined. */\n#ifndef "
      "CAPS_EXPORTED_H\n#define CAPS_EXPORTED_H\n\n#define CAPS_TARGETS \"{}\"\n{}\n#endif\n",
      answers.toolchain, names, definitions(answers, "#define ", ""));
}

std::string as_cmake(const Answers& answers) {
  return fmt::format("# Made by `capsctl export` from {}. A key that a target lacks is not "
                     "set.\nset(CAPS_TARGETS \"{}\")\n{}",
                     answers.toolchain, target_names(answers, ";"),
                     definitions(answers, "set(", ")"));
}

// For each target, the assembler's objection to each probe. A snapshot has none.
Json evidence(Provider& provider, const Answers& answers) {
  Json all = Json::array();
  if (provider.description().kind != "snapshot") {
    for (const auto& answer : provider.ask_each(Question::Kind::probes, answers.targets)) {
      all.push_back(decode_objections(answer.value()));
    }
  }
  return all;
}

std::string as_page(Provider& provider, const Answers& answers) {
  Json data{{"toolchain", answers.toolchain}, {"objections", evidence(provider, answers)}};
  for (const Target& target : answers.targets) {
    data["targets"].push_back({{"name", target.name()}, {"wave32", target.has_wave(32)}});
  }
  for (const Probe& probe : k_probes) {
    data["probes"].push_back({{"source", probe.source}, {"wave64", probe.wave64}});
  }
  for (const Key& key : section_keys()) {
    Json values = Json::array();
    for (const auto& answer : answers.values) {
      const Value value = answer.value()[index_of(key)];
      values.push_back(is_known(value) ? Json(value) : Json(value == k_absent ? "-" : "?"));
    }
    data["keys"].push_back({{"name", key.name},
                            {"section", key.section},
                            {"meaning", key.meaning},
                            {"caveat", key.caveat},
                            {"source", key.source},
                            {"rule", rule_of(key)},
                            {"probes", probes_behind(key)},
                            {"values", std::move(values)}});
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

} // namespace

Json operations::export_as(Context& context, const Arguments& arguments) {
  const std::string format = lower(arguments.with("format").text("format"));
  if (format != "header" && format != "cmake" && format != "html") {
    throw Error(CAPS_BAD_INPUT, "{} is not a format; they are header, cmake and html",
                quote(format));
  }
  Answers answers{"", context.targets(arguments.with("targets").texts("targets")), {}};
  Provider& provider = context.provider();
  answers.values = provider.values(answers.targets);
  for (size_t index = 0; index < answers.targets.size(); ++index) {
    (void)answers.values[index].value();
    if (answers.targets[index].entry == nullptr) { // a missing #define would read as 0
      throw Error(CAPS_NOT_KNOWN, "the catalogue does not cover {}", answers.targets[index].name());
    }
  }
  const Description toolchain = provider.description();
  answers.toolchain = fmt::format("{} {}", toolchain.kind, toolchain.version.substr(0, 40));
  std::ranges::replace_if(
      answers.toolchain, [](char c) { return !is_word_character(c) && c != '.' && c != '-'; }, ' ');

  Json result = context.new_result();
  if (format == "html") {
    result["text"] = as_page(provider, answers);
  } else {
    result["text"] = format == "header" ? as_header(answers) : as_cmake(answers);
  }
  return result;
}

} // namespace libcaps
