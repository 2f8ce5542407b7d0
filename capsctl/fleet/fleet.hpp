// Hosts write what they have to Redis, for an admin to read. No build takes an answer from there.
//
//   libcaps:1:host:NAME       a host's driver, devices and toolchains, as JSON
//   libcaps:1:answers:DIGEST  a toolchain's answers for all its targets, once for all who share
//   them
#pragma once

#include "invocation.hpp"

namespace capsctl {

inline constexpr std::string_view k_host_prefix = "libcaps:1:host:";
inline constexpr std::string_view k_answers_prefix = "libcaps:1:answers:";

class Redis;

Json run_fleet(Context& context, const Invocation& invocation);
Json publish_host(Redis& redis, Context& context, const Arguments& arguments);
Json report_fleet(Redis& redis, const Arguments& arguments);
void print_fleet(const Json& result, const Invocation& invocation);

} // namespace capsctl
