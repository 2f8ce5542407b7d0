#include "devices/inventory.hpp"
#include "devices/schedulers.hpp"
#include "engine/snapshot.hpp"
#include "engine/toolchain_provider.hpp"
#include "fleet/fleet.hpp"
#include "model/json.hpp"
#include "support/hash.hpp"
#include "support/lists.hpp"

#include <algorithm>
#include <sys/utsname.h>

namespace capsctl {
namespace {

constexpr uint32_t k_usual_expiry = 7 * 24 * 3600;

// Equal devices are counted together, so that 64 partitions make one entry.
void add_devices(Context& context, api::HostRecord& record) {
  // These are all that the host has, whatever the publisher's sandbox and variables let it use.
  const Partial<api::DevicesResult> inventory =
      take_inventory(sysroot_for(""), Caller(), {.store = context.toolchains().engine().store()});
  record.driver = inventory.value.driver;
  record.unlisted_devices = unlisted_devices(inventory);
  for (const api::Device& device : inventory.value.devices) {
    add_counted(record.devices, {.target = device.target,
                                 .name = device.name,
                                 .device_id = device.device_id,
                                 .compute_units = device.compute_units,
                                 .target_id = device.target_id});
  }
  append_messages(record.problems, inventory.errors);
}

// Returns their digest. They must last as long as the longest-lived host that names them.
std::string store_answers(Redis& redis, api::SnapshotEntries answers, uint32_t expiry) {
  const std::string text = dump_json(*to_json(std::move(answers)).member("targets"));
  std::string name = digest(text).substr(0, 16);
  const std::string key = fmt::format("{}{}", k_answers_prefix, name);
  const std::string seconds = std::to_string(uint64_t{expiry} + 60);
  if (redis.command({"TTL", key}).number <= expiry &&
      redis.command({"EXPIRE", key, seconds}).number == 0) {
    redis.command({"SET", key, text, "EX", seconds});
  }
  return name;
}

// A broken toolchain is what the admin most needs to hear of, so it does not stop the rest.
void add_toolchains(Redis& redis, Context& context, uint32_t expiry, bool with_isa,
                    api::HostRecord& record) {
  const Result<std::string> default_path = attempt([&] { return context.provider().path(); });
  if (const Error* error = default_path.error()) {
    record.problems.emplace_back(error->what());
  }
  const Partial<Sessions> installed = context.toolchains().all();
  append_messages(record.problems, installed.errors);
  for (const auto& session : installed.value) {
    ToolchainProvider provider(session, context.toolchains());
    const auto publish = [&](SnapshotParts parts) -> std::optional<std::string> {
      const Result<Snapshot> snapshot =
          attempt([&] { return make_snapshot(provider, provider.all_targets(), parts); });
      if (const Error* error = snapshot.error()) {
        record.problems.emplace_back(error->what());
        return std::nullopt;
      }
      return store_answers(redis, snapshot.value(), expiry);
    };
    const std::optional<std::string> answers = publish({});
    if (!answers) {
      continue;
    }
    // The instructions are many times the size of the keys, so only those who ask read them.
    record.toolchains.push_back(
        {provider.identity(), *answers, with_isa ? publish({.isa = true}) : std::nullopt});
    if (default_path.error() == nullptr && provider.path() == default_path.value()) {
      record.answers = record.toolchains.back().answers;
    }
  }
}

} // namespace

api::Host publish_host(Redis& redis, Context& context, const api::FleetRequest& request) {
  const uint32_t expiry = request.expire.value_or(k_usual_expiry);
  utsname system{};
  uname(&system);
  api::HostRecord record{request.host.value_or(system.nodename)};
  if (expiry == 0 || record.host.empty()) {
    throw Error(CAPS_BAD_INPUT, expiry == 0 ? "--expire must be 1 or more" : "--host is empty");
  }
  add_devices(context, record);
  add_toolchains(redis, context, expiry, !request.no_isa, record);
  record.published = redis.now();
  redis.command({"SET", fmt::format("{}{}", k_host_prefix, record.host), dump_json(to_json(record)),
                 "EX", std::to_string(expiry)});
  return {record};
}

} // namespace capsctl
