// The answers as a file for a build, or for a reader.
#include "queries/export.hpp"

#include "queries.hpp"
#include "queries/names.hpp"
#include "support/lists.hpp"

#include <algorithm>

namespace libcaps {
namespace {

void define_keys(Exported& exported) {
  const auto define = [&](std::string name, const Key& key, bool is_qualified) {
    const auto value_in = [&](const Values& values) { return values[index_of(key)]; };
    exported.definitions.push_back(
        {std::move(name), &key, is_qualified, transformed(exported.values, value_in)});
  };
  for (const Key& key : section_keys()) {
    define(std::string(key.name()), bare_key(key), false);
    define(fmt::format("{}_{}", key.section(), key.name()), key, true);
  }
}

// A name that is also a key has that key's definition already.
void define_instructions(Context& context, Strings names, Exported& exported) {
  std::erase_if(names, [](const std::string& name) { return find_key(name) != nullptr; });
  if (names.empty()) {
    return;
  }
  for (const std::string& name : names) {
    if (!contains(name, "_")) {
      refuse_unknown_name(name);
    }
  }
  const auto found = run_has(context, {{exported.target_names(",")}, names});
  if (const Error* error = worst_of(found.errors)) {
    throw Error(*error);
  }
  const size_t first = exported.definitions.size();
  for (const Target& target : exported.targets) {
    const std::vector<api::Existence>& entries = found.value.targets.at(target.name());
    exported.definitions.resize(first + entries.size());
    for (size_t index = 0; index < entries.size(); ++index) {
      if (entries[index].status.starts_with("noSuch")) { // a build would read its 0 as "no"
        refuse_unknown_name(entries[index].mnemonic);
      }
      exported.definitions[first + index].name = entries[index].mnemonic;
      exported.definitions[first + index].values.push_back(entries[index].exists ? 1 : 0);
    }
  }
}

} // namespace

std::string Exported::target_names(std::string_view separator) const {
  return join(transformed(targets, &Target::name), separator);
}

std::string Exported::why_unknown(const Definition& definition, size_t target) const {
  std::string reason = why_not_known(*definition.key, targets[target]);
  std::ranges::replace_if(reason, [](char c) { return contains("\"\\$", {&c, 1}); }, '\'');
  return reason;
}

Partial<api::ExportResult> run_export(Context& context, const api::ExportRequest& request) {
  Exported exported;
  exported.targets = context.targets(request.targets, 0, &exported.spellings);
  Provider& provider = context.provider();
  exported.values = transformed(provider.values(exported.targets), &Result<Values>::value);
  api::ExportResult result{{provider.identity()}};
  exported.toolchain = result.toolchain.kind + " " + result.toolchain.version.substr(0, 40);
  std::ranges::replace_if(
      exported.toolchain, [](char c) { return !is_word_character(c) && c != '.' && c != '-'; },
      ' ');
  if (request.format == "html") {
    if (!request.with.empty()) {
      throw Error(CAPS_BAD_INPUT, "the page shows only keys; --with is for a header or CMake");
    }
    result.text = export_as_page(provider, exported);
    return {std::move(result)};
  }
  define_keys(exported);
  define_instructions(context, request.with, exported);
  result.text = request.format == "header" ? export_as_header(exported) : export_as_cmake(exported);
  return {std::move(result)};
}

} // namespace libcaps
