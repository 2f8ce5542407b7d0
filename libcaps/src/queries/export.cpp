// The answers as a file for a build.
#include "queries/export.hpp"

#include "queries.hpp"

#include <algorithm>

namespace libcaps {
namespace {

// gfx90a:xnack- becomes gfx90a_xnack_off, and gfx11-generic becomes gfx11_generic.
std::string identifier_of(const Target& target) {
  std::string name = target.processor;
  std::ranges::replace(name, '-', '_');
  for (const auto& [feature, on] :
       {std::pair("_sramecc", target.sramecc), {"_xnack", target.xnack}}) {
    if (on) {
      name += fmt::format("{}_{}", feature, *on ? "on" : "off");
    }
  }
  return name;
}

// Fit for a string in C and in CMake.
std::string without_quoting(std::string text) {
  std::ranges::replace_if(text, [](char c) { return contains("\"\\$", {&c, 1}); }, '\'');
  return text;
}

struct Syntax {
  std::string_view defined; // takes a name and a value
  std::string_view refused; // takes a name and a reason; using that name is an error
};

// A string is an error in #if and a division of one is an error in code. Both show the reason.
constexpr Syntax k_header_syntax{"#define {} {}\n", "#define {} (\"{}\" / 1)\n"};
constexpr Syntax k_cmake_syntax{"set({} {})\n", "_libcaps_refuse({} \"{}\")\n"};

// An unset variable would read as false. A watch outlasts the file, so it looks whether a later
// export has set the variable.
constexpr std::string_view k_cmake_refusal = R"(
function(_libcaps_on_use name access value)
  if(access STREQUAL "UNKNOWN_READ_ACCESS")
    get_property(reason GLOBAL PROPERTY _libcaps_${name})
    message(FATAL_ERROR "${name}: ${reason}")
  endif()
endfunction()

function(_libcaps_refuse name reason)
  unset(${name} PARENT_SCOPE)
  set_property(GLOBAL PROPERTY _libcaps_${name} "${reason}")
  variable_watch(${name} _libcaps_on_use)
endfunction()
)";

std::string definitions(const Exported& exported, const Syntax& syntax) {
  std::string text;
  for (size_t index = 0; index < exported.targets.size(); ++index) {
    const Target& target = exported.targets[index];
    const std::string prefix = fmt::format("CAPS_{}_", identifier_of(target));
    const auto define = [&](const std::string& name, const Key& key) {
      if (const Value value = exported.values[index][index_of(key)]; is_known(value)) {
        text += fmt::format(fmt::runtime(syntax.defined), name, value);
      } else if (value == k_unknown) {
        text += fmt::format(fmt::runtime(syntax.refused), name,
                            without_quoting(why_not_known(key, target)));
      }
    };
    text += '\n';
    for (const Key& key : section_keys()) {
      define(fmt::format("{}{}", prefix, key.name), bare_key(key));
      define(fmt::format("{}{}_{}", prefix, key.section, key.name), key);
    }
  }
  return text;
}

std::string target_names(const Exported& exported, std::string_view separator) {
  Strings names(exported.targets.size());
  std::ranges::transform(exported.targets, names.begin(), &Target::name);
  return join(names, separator);
}

std::string as_header(const Exported& exported) {
  return fmt::format(
      "/* Made by `capsctl export` from {}. A key that a target lacks is not defined. */\n"
      "#ifndef CAPS_EXPORTED_H\n#define CAPS_EXPORTED_H\n\n"
      "#define CAPS_TARGETS \"{}\"\n{}\n#endif\n",
      exported.toolchain, target_names(exported, " "), definitions(exported, k_header_syntax));
}

std::string as_cmake(const Exported& exported) {
  return fmt::format("# Made by `capsctl export` from {}. A key that a target lacks is not set.\n"
                     "{}\nset(CAPS_TARGETS \"{}\")\n{}",
                     exported.toolchain, k_cmake_refusal, target_names(exported, ";"),
                     definitions(exported, k_cmake_syntax));
}

} // namespace

Partial<api::ExportResult> run_export(Context& context, const api::ExportRequest& request) {
  Exported exported{"", context.targets(request.targets)};
  Provider& provider = context.provider();
  for (const Result<Values>& values : provider.values(exported.targets)) {
    exported.values.push_back(values.value());
  }
  api::ExportResult result{{provider.identity()}};
  exported.toolchain = result.toolchain.kind + " " + result.toolchain.version.substr(0, 40);
  std::ranges::replace_if(
      exported.toolchain, [](char c) { return !is_word_character(c) && c != '.' && c != '-'; },
      ' ');
  if (request.format == "html") {
    result.text = export_as_page(provider, exported);
  } else {
    result.text = request.format == "header" ? as_header(exported) : as_cmake(exported);
  }
  return {std::move(result)};
}

} // namespace libcaps
