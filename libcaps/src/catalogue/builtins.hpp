// What the catalogue says about clang's builtins. Every name here is whole, with its prefix.
#pragma once

#include "catalogue/target.hpp"

#include <map>

namespace libcaps {

inline constexpr std::string_view k_builtin_prefix = "__builtin_amdgcn_";

// The rows of probes/builtins.txt and probes/builtin-arguments.json, without the prefix.
struct RefusedBuiltins {
  Text processor;
  Text names;
};
struct BuiltinArgument {
  Text builtins; // patterns
  int32_t place; // from the end if negative
  Text expression;
};
extern const std::span<const Text> k_listed_builtins; // sorted
extern const std::span<const RefusedBuiltins> k_refused_builtins;
extern const std::span<const BuiltinArgument> k_builtin_arguments;

// Whether the word could name a builtin of any clang.
bool is_builtin_name(std::string_view word);

// Our list of the builtins of past releases, by which a slip is told from a newer builtin.
Strings listed_builtins();
bool is_listed_builtin(std::string_view name);

// The listed name of which this is a near miss, or "". The slip may be in the prefix.
std::string nearest_builtin(std::string_view name);

// The arguments that cannot be worked out from what clang says, by their place among `count`.
std::map<size_t, std::string_view> set_arguments(std::string_view name, size_t count);

// Those that some back end was seen to refuse on this processor, sorted. It is no verdict.
Strings builtins_likely_refused(std::string_view processor);

} // namespace libcaps
