#include "devices/inventory.hpp"
#include "engine/snapshot.hpp"
#include "engine/toolchain_provider.hpp"
#include "fleet/fleet.hpp"
#include "fleet/redis.hpp"
#include "support/hash.hpp"

#include <map>
#include <nlohmann/json.hpp>
#include <sys/utsname.h>

namespace capsctl {
namespace {

constexpr uint32_t k_usual_expiry = 7 * 24 * 3600;

// Equal devices are counted together, so that 64 partitions make one entry.
void add_devices(Context& context, Json& record) {
  // All that the host has, whatever the publisher's sandbox and variables let it use.
  const std::string root = sysroot_for("");
  const Json inventory =
      take_inventory(root, {{}, [](uint64_t) { return std::string(); }},
                     {root.empty(), false, context.toolchains().services().store()});
  std::map<Json, int> counts;
  for (const Json& device : inventory["devices"]) {
    Json kind;
    for (const char* fact : {"target", "name", "deviceId", "computeUnits"}) {
      kind[fact] = device[fact];
    }
    ++counts[kind];
  }
  record["driver"] = inventory["driver"];
  Json& devices = record["devices"] = Json::array();
  for (const auto& [device, count] : counts) {
    devices.emplace_back(device)["count"] = count;
  }
  for (const Error& error : errors_in(inventory)) {
    record["problems"].push_back(error.what());
  }
}

// Returns their digest. They must last as long as the longest-lived host that names them.
std::string store_answers(Redis& redis, Json answers, uint32_t expiry) {
  for (Json& target : answers) {
    target.erase("absent");
  }
  const std::string text = dump_json(answers);
  std::string name = digest(text).substr(0, 16);
  const std::string key = fmt::format("{}{}", k_answers_prefix, name);
  const std::string seconds = std::to_string(uint64_t{expiry} + 60);
  if (redis.command({"TTL", key}) <= expiry && redis.command({"EXPIRE", key, seconds}) == 0) {
    redis.command({"SET", key, text, "EX", seconds});
  }
  return name;
}

} // namespace

Json publish_host(Redis& redis, Context& context, const Arguments& arguments) {
  const uint32_t expiry = arguments.has("expire") ? arguments.number("expire") : k_usual_expiry;
  utsname system{};
  uname(&system);
  const std::string name = arguments.has("host") ? arguments.text("host") : system.nodename;
  if (expiry == 0 || name.empty()) {
    throw Error(CAPS_BAD_INPUT, "{}",
                name.empty() ? "--host is empty" : "--expire must be 1 or more");
  }
  Json record{{"host", name},
              {"answers", nullptr},
              {"toolchains", Json::array()},
              {"problems", Json::array()}};
  add_devices(context, record);

  // A broken toolchain is what the admin most needs to hear of, so it does not stop the rest.
  std::string default_path;
  try {
    default_path = context.provider().path();
  } catch (const Error& error) {
    record["problems"].push_back(error.what());
  }
  for (const auto& session : context.toolchains().all()) {
    ToolchainProvider provider(session, context.toolchains(), Reach::anything);
    Json answers;
    try {
      answers = make_snapshot(provider, provider.all_targets(), false)["targets"];
    } catch (const Error& error) {
      record["problems"].push_back(error.what());
      continue;
    }
    Json& entry =
        record["toolchains"].emplace_back(toolchain_json(provider.description(), provider.path()));
    entry["answers"] = store_answers(redis, std::move(answers), expiry);
    if (provider.path() == default_path) {
      record["answers"] = entry["answers"];
    }
  }
  record["published"] = redis.now();
  redis.command({"SET", fmt::format("{}{}", k_host_prefix, name), dump_json(record), "EX",
                 std::to_string(expiry)});
  record["age"] = 0;
  record["quiet"] = false;
  return {{"hosts", Json::array({record})}};
}

} // namespace capsctl
