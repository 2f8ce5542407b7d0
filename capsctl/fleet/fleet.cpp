#include "fleet/fleet.hpp"

#include "output.hpp"
#include "printers.hpp"
#include "shown.hpp"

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

void print_hosts(const std::vector<api::Host>& hosts) {
  Table table({"HOST", ">AGE", "STATE", "DEVICES", "DRIVER", "ANSWERS", "TOOLCHAINS"});
  for (const api::Host& host : hosts) {
    Strings devices;
    for (const api::DeviceCount& device : host.devices) {
      devices.push_back(fmt::format("{} x {}", device.count, shown(device.target)));
    }
    Strings toolchains;
    for (const api::Toolchain& toolchain : host.toolchains) {
      toolchains.push_back(toolchain.kind + " " + toolchain.version);
    }
    const api::Driver driver = host.driver.value_or(api::Driver());
    const char* state = host.problems.empty() ? "ok" : "problems";
    table.add_row({shown(host.host), age_in_words(host.age), host.quiet ? "quiet" : state,
                   shown(devices), shown(driver.version ? driver.version : driver.kernel),
                   shown(host.answers), shown(toolchains)},
                  host.quiet);
  }
  table.print();
}

void print_groups(const std::vector<api::HostGroup>& groups, const std::vector<api::Host>& hosts) {
  std::set<std::string_view> quiet;
  for (const api::Host& host : hosts) {
    if (host.quiet) {
      quiet.insert(host.host);
    }
  }
  for (const api::HostGroup& group : groups) {
    const size_t count = group.hosts.size();
    Strings names;
    for (const std::string& host :
         std::span(group.hosts).first(std::min(count, k_hosts_named_per_group))) {
      names.push_back(host + (quiet.contains(host) ? " (quiet)" : ""));
    }
    print_line("{} {} {}: {}{}", count, count == 1 ? "host" : "hosts",
               &group == groups.data() ? "with the commonest answers" : "differing", shown(names),
               count > names.size() ? ", ..." : "");
    print_changes(group.differences, "  ");
  }
}

} // namespace

Partial<api::FleetResult> run_fleet(Context& context, const api::FleetRequest& request) {
  Redis redis(request);
  if (request.action == "publish") {
    return {{{publish_host(redis, context, request)}}};
  }
  return report_fleet(redis, request);
}

void print_fleet(const api::FleetResult& result, const api::FleetRequest& /*request*/) {
  if (result.hosts.empty()) {
    tell("no host matches");
  } else if (result.groups) {
    print_groups(*result.groups, result.hosts);
  } else {
    print_hosts(result.hosts);
  }
}

bool says_no(const api::FleetResult& result) { return items_of(result.groups).size() > 1; }

} // namespace capsctl
