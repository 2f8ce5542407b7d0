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
Partial<api::FleetResult> report_fleet(Redis& redis, Context& context,
                                       const api::FleetRequest& request);

// Hosts, by the reason that nothing can be said of them.
using Unanswered = ByName<Strings>;

// Why the host may have GPUs that its record does not list; empty if the list is whole.
std::string doubt_about_gpus(const api::Host& host);

// Leaves in the result only the hosts whose GPUs can run the request's binaries, and says why the
// others cannot. Only the GPUs that `is_wanted` lets through are judged.
using DeviceFilter = std::function<bool(const api::DeviceCount&)>;
void keep_hosts_that_run(Context& context, const api::FleetRequest& request,
                         const DeviceFilter& is_wanted, Unanswered& unanswered,
                         Partial<api::FleetResult>& result);

} // namespace capsctl
