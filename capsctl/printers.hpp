// Each result as people read it.
#pragma once

#include "invocation.hpp"

namespace capsctl {

void print_show(const Json& result, const Invocation& invocation);
void print_get(const Json& result, const Invocation& invocation);
void print_explain(const Json& result, const Invocation& invocation);
void print_toolchains(const Json& result, const Invocation& invocation);
void print_targets(const Json& result, const Invocation& invocation);
void print_differences(const Json& result, const Invocation& invocation);
void print_snapshot(const Json& result, const Invocation& invocation);
void print_text(const Json& result, const Invocation& invocation);

void print_asm(const Json& result, const Invocation& invocation);
void print_has(const Json& result, const Invocation& invocation);
void print_isa(const Json& result, const Invocation& invocation);
void print_spell(const Json& result, const Invocation& invocation);

void print_devices(const Json& result, const Invocation& invocation);
void print_occupancy(const Json& result, const Invocation& invocation);
void print_matrix(const Json& result, const Invocation& invocation);
void print_audit(const Json& result, const Invocation& invocation);

void print_status(const Json& result, const Invocation& invocation);
void print_cache(const Json& result, const Invocation& invocation);

// Such as "libLLVM 22.1.8 (/usr/lib/libLLVM.so.22.1)".
std::string toolchain_in_words(const Json& toolchain);

// The names under "targets", by generation.
Strings targets_in_order(const Json& result);

// Each difference that compare_targets() found, on a line that starts with `indent`.
void print_changes(const Json& differences, std::string_view indent);

} // namespace capsctl
