// The answers as macros for C, C++ and device code.
#include "queries/export.hpp"

#include <set>

namespace libcaps {
namespace {

constexpr std::string_view k_header =
    R"(/* Made by `capsctl export` from {toolchain}. A key that a target lacks is not defined. */
#ifndef CAPS_EXPORTED_H
#define CAPS_EXPORTED_H

#define CAPS_TARGETS "{targets}"
{by_target}
/* In device code, CAPS_VALUE(HasMFMA) is the value for the target being compiled. A mistyped key,
 * or one that the target lacks, is an error even in #if. */
#define CAPS_VALUE(key) CAPS_value_of_##key()

#if !defined(__HIP_DEVICE_COMPILE__) && (defined(__HIP__) || !defined(__AMDGCN__))
/* The host's pass reads kernels too. There a key is 0 in #if, and an error in code. */
#define CAPS_value_on_host __has_include("CAPS_VALUE_is_for_device_code_only")
{for_host}{for_devices}#else
#error "this GPU is not among the targets that the header was exported for: {targets}"
#endif

#endif
)";

// A string is an error in #if, and a division of one is an error in code. Both show the reason.
std::string definitions_of(const Exported& exported, size_t target) {
  const std::string identifier = identifier_of(exported.targets[target]);
  std::string text = "\n";
  for (const Exported::Definition& definition : exported.definitions) {
    if (const Value value = definition.values[target]; is_known(value)) {
      text += fmt::format("#define CAPS_{}_{} {}\n", identifier, definition.name, value);
    } else if (value == k_unknown) {
      text += fmt::format("#define CAPS_{}_{} (\"{}\" / 1)\n", identifier, definition.name,
                          exported.why_unknown(definition, target));
    }
  }
  return text;
}

// No value depends on xnack or sramecc, so the first target of each processor stands for the rest.
std::string device_branches(const Exported& exported) {
  std::string text;
  std::set<std::string> processors;
  for (size_t index = 0; index < exported.targets.size(); ++index) {
    const Target& target = exported.targets[index];
    if (!processors.insert(target.processor).second) {
      continue;
    }
    const std::string identifier = identifier_of(target);
    text += fmt::format("#elif defined({})\n", target_macro(target));
    for (const Exported::Definition& definition : exported.definitions) {
      if (!definition.is_qualified && definition.values[index] != k_absent) {
        text += fmt::format("#define CAPS_{0} CAPS_{1}_{0}\n#define CAPS_value_of_{0}() CAPS_{0}\n",
                            definition.name, identifier);
      }
    }
  }
  return text;
}

} // namespace

std::string export_as_header(const Exported& exported) {
  std::string by_target;
  for (size_t index = 0; index < exported.targets.size(); ++index) {
    by_target += definitions_of(exported, index);
  }
  std::string for_host;
  for (const Exported::Definition& definition : exported.definitions) {
    if (!definition.is_qualified) {
      for_host += fmt::format("#define CAPS_value_of_{}() CAPS_value_on_host\n", definition.name);
    }
  }
  return fmt::format(k_header, fmt::arg("toolchain", exported.toolchain),
                     fmt::arg("targets", exported.target_names(" ")),
                     fmt::arg("by_target", by_target), fmt::arg("for_host", for_host),
                     fmt::arg("for_devices", device_branches(exported)));
}

} // namespace libcaps
