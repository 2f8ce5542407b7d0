// The answers as CMake variables.
#include "queries/export.hpp"

#include <algorithm>

namespace libcaps {
namespace {

// A variable that is not set would read as false, so one with no value is watched. The watch
// outlasts the file, and lets a read through if a later export has set the variable.
constexpr std::string_view k_refusal = R"(
function(_libcaps_on_use name access)
  if(access MATCHES "^UNKNOWN_READ")
    get_property(reason GLOBAL PROPERTY "_libcaps_${name}")
    message(FATAL_ERROR "${name}: ${reason}")
  endif()
endfunction()

function(_libcaps_refuse name reason)
  unset("${name}" PARENT_SCOPE)
  set_property(GLOBAL PROPERTY "_libcaps_${name}" "${reason}")
  variable_watch("${name}" _libcaps_on_use)
endfunction()
)";

std::string cmake_escaped(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    escaped.append(contains("\"\\$;", {&c, 1}) ? "\\" : "") += c;
  }
  return escaped;
}

// A spelling of several targets, such as a family, has a value only where they all agree.
std::string variables_of(const Exported& exported, std::string_view spelling,
                         const std::vector<size_t>& targets) {
  const std::string prefix = cmake_escaped(spelling);
  std::string text = "\n";
  for (const Exported::Definition& definition : exported.definitions) {
    const Value value = definition.values[targets[0]];
    const bool agree = std::ranges::all_of(
        targets, [&](size_t target) { return definition.values[target] == value; });
    if (agree && is_known(value)) {
      text += fmt::format("set(\"CAPS_{}_{}\" {})\n", prefix, definition.name, value);
    } else if (!agree || value == k_unknown) {
      text += fmt::format("_libcaps_refuse(\"CAPS_{}_{}\" \"{}\")\n", prefix, definition.name,
                          agree ? exported.why_unknown(definition, targets[0])
                                : "its targets disagree; ask for each one in CAPS_TARGETS");
    }
  }
  return text;
}

} // namespace

std::string export_as_cmake(const Exported& exported) {
  ByName<std::vector<size_t>> spellings = exported.spellings;
  for (size_t index = 0; index < exported.targets.size(); ++index) {
    spellings[exported.targets[index].name()] = {index};
    spellings[identifier_of(exported.targets[index])] = {index};
  }
  std::string text =
      fmt::format("# Made by `capsctl export` from {}. A key that a target lacks is not set.\n"
                  "{}\nset(CAPS_TARGETS \"{}\")\n",
                  exported.toolchain, k_refusal, exported.target_names(";"));
  for (const auto& [spelling, targets] : spellings) {
    text += variables_of(exported, spelling, targets);
  }
  return text;
}

} // namespace libcaps
