#include "output.hpp"
#include "print_binaries.hpp"
#include "printers.hpp"
#include "shown.hpp"
#include "support/lists.hpp"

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
    for (const api::Toolchain& toolchain : host.toolchains) { // an LLVM's back ends answer alike
      libcaps::add_once(toolchains,
                        (toolchain.kind == "comgr" ? "comgr " : "LLVM ") + toolchain.version);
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

// Only the first few are named; the JSON has them all.
std::string hosts_in_words(const Strings& hosts, const std::set<std::string_view>& quiet = {}) {
  Strings names;
  for (const std::string& host :
       std::span(hosts).first(std::min(hosts.size(), k_hosts_named_per_group))) {
    names.push_back(host + (quiet.contains(host) ? " (quiet)" : ""));
  }
  return shown(names) + (hosts.size() > names.size() ? ", ..." : "");
}

void print_groups(const std::vector<api::HostGroup>& groups, const std::vector<api::Host>& hosts) {
  std::set<std::string_view> quiet;
  for (const api::Host& host : hosts) {
    if (host.quiet) {
      quiet.insert(host.host);
    }
  }
  for (const api::HostGroup& group : groups) {
    print_line("{} {}: {}", count_of(std::ssize(group.hosts), "host"),
               &group == groups.data() ? "with the commonest answers from the default toolchain"
                                       : "differing",
               hosts_in_words(group.hosts, quiet));
    print_changes(group.differences, "  ");
  }
}

void print_run_groups(const api::FleetRuns& runs) {
  for (const api::RunGroup& group : runs.groups) {
    const char* answer = group.runs == true ? "can run it" : "cannot run it";
    print_line("{}{} {}: {}", count_of(std::ssize(group.hosts), "host"),
               group.gpus.empty() ? "" : " with " + shown(group.gpus),
               group.runs ? answer : "may or may not run it", hosts_in_words(group.hosts));
    for (const std::string& reason : group.reasons) {
      print_line("  {}", reason);
    }
  }
  if (!runs.targets.empty()) {
    print("\n");
  }
  for (const std::string& name : targets_in_order(runs.targets)) {
    print_run_verdict(name, runs.targets.at(name), runs.files);
  }
}

} // namespace

void print_fleet(const api::FleetResult& result, const api::FleetRequest& /*request*/) {
  if (result.hosts.empty()) {
    tell("no host matches");
  } else if (result.groups) {
    print_groups(*result.groups, result.hosts);
  } else {
    print_hosts(result.hosts);
  }
  if (result.runs) {
    print(result.hosts.empty() ? "" : "\n");
    print_run_groups(*result.runs);
  }
}

bool says_no(const api::FleetResult& result) {
  return items_of(result.groups).size() > 1 || (result.runs && result.hosts.empty());
}

} // namespace capsctl
