#include "fleet/fleet.hpp"

#include "fleet/redis.hpp"
#include "output.hpp"
#include "printers.hpp"

#include <nlohmann/json.hpp>
#include <set>

namespace capsctl {
namespace {

constexpr size_t k_hosts_named_per_group = 20;

std::string age_in_words(int64_t seconds) {
  if (seconds < 7200) {
    return seconds < 120 ? fmt::format("{} s", seconds) : fmt::format("{} min", seconds / 60);
  }
  return fmt::format("{} h", seconds / 3600);
}

void print_hosts(const Json& hosts) {
  Table table({"HOST", ">AGE", "STATE", "DEVICES", "DRIVER", "ANSWERS", "TOOLCHAINS"});
  for (const Json& host : hosts) {
    Strings devices;
    for (const Json& device : member(host, "devices")) {
      devices.push_back(
          fmt::format("{} x {}", shown(member(device, "count")), shown(member(device, "target"))));
    }
    Strings toolchains;
    for (const Json& toolchain : member(host, "toolchains")) {
      toolchains.push_back(fmt::format("{} {}", shown(member(toolchain, "kind")),
                                       shown(member(toolchain, "version"))));
    }
    const Json& driver = member(host, "driver");
    const char* state = member(host, "problems").empty() ? "ok" : "problems";
    table.add_row(
        {shown(host["host"]), age_in_words(host["age"]), host["quiet"] == true ? "quiet" : state,
         shown(devices),
         shown(member(driver, member(driver, "version").is_null() ? "kernel" : "version")),
         shown(member(host, "answers")), shown(toolchains)},
        host["quiet"] == true);
  }
  table.print();
}

void print_groups(const Json& result) {
  std::set<std::string> quiet;
  for (const Json& host : result["hosts"]) {
    if (host["quiet"] == true) {
      quiet.insert(host["host"].get<std::string>());
    }
  }
  for (const Json& group : result["groups"]) {
    const Json& hosts = group["hosts"];
    Strings names;
    for (size_t index = 0; index < std::min(hosts.size(), k_hosts_named_per_group); ++index) {
      names.push_back(shown(hosts[index]) + (quiet.contains(hosts[index]) ? " (quiet)" : ""));
    }
    print_line("{}{}{}{}{}", hosts.size(), hosts.size() == 1 ? " host" : " hosts",
               &group == &result["groups"][0] ? " with the commonest answers: " : " differing: ",
               join(names, ", "), hosts.size() > names.size() ? ", ..." : "");
    print_changes(group["differences"], "  ");
  }
}

} // namespace

Json run_fleet(Context& context, const Invocation& invocation) {
  const Arguments arguments = invocation.argument();
  const std::string& action = arguments.text("action");
  if (!action.empty() && action != "publish") {
    throw Error(CAPS_BAD_INPUT, "fleet takes `publish` or nothing, not {}", quote(action));
  }
  Redis redis(arguments);
  return action.empty() ? report_fleet(redis, arguments) : publish_host(redis, context, arguments);
}

void print_fleet(const Json& result, const Invocation& /*invocation*/) {
  if (result["hosts"].empty()) {
    tell("no host matches");
  } else if (result.contains("groups")) {
    print_groups(result);
  } else {
    print_hosts(result["hosts"]);
  }
}

} // namespace capsctl
