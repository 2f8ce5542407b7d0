// Hosts write what they have to Redis, for an admin to read. No build takes an answer from there.
#pragma once

#include "fleet/redis.hpp"
#include "queries/context.hpp"

namespace capsctl {

// Followed by a host's name, this is the key of its api::HostRecord.
inline constexpr std::string_view k_host_prefix = "libcaps:1:host:";

// Followed by a digest, this is the key of a toolchain's snapshot entries for all its targets.
// Hosts with the same answers share it.
inline constexpr std::string_view k_answers_prefix = "libcaps:1:answers:";

api::Host publish_host(Redis& redis, Context& context, const api::FleetRequest& request);
Partial<api::FleetResult> report_fleet(Redis& redis, const api::FleetRequest& request);

} // namespace capsctl
