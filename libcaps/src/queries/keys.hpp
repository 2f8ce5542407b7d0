#pragma once

#include "queries/context.hpp"

namespace libcaps {

// The value of `get` alone. Unlike run_get(), it does not ask for the toolchain's identity.
Value value_of(Context& context, const api::GetRequest& request);

// "section.key", or the bare name where the section has another value.
std::string name_in_answer(const Key& key, const Values& values);

// Whether the value came from the toolchain, because the catalogue lacks it.
bool is_derived(const Key& key, const Target& target, const Values& values);

} // namespace libcaps
