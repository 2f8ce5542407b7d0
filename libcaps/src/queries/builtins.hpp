#pragma once

#include "queries/context.hpp"
#include "queries/names.hpp"

namespace libcaps {

// For each target, an answer or an error for each name.
using BuiltinTable = std::vector<std::vector<Result<api::Existence>>>;

// Which of these builtins each target has, in one round of the compiler. A `wave` of 0 is each
// target's default. Throws CAPS_BAD_INPUT for a name that is no builtin's, or is a near miss.
BuiltinTable builtins_of(Provider& provider, std::span<const Target> targets, const Strings& names,
                         int wave = 0);

api::ExplainResult explain_builtin(Context& context, const api::ExplainRequest& request);

// Lower-cases the patterns. Throws CAPS_BAD_INPUT if there are too many.
Strings checked_patterns(Strings patterns);

// A pattern with no wildcard matches anywhere in a name. With no patterns, every name matches.
bool matches_any(const Strings& patterns, std::string_view name);

} // namespace libcaps
