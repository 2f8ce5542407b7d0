// `fleet --runs`: the binaries are read once, and judged once for each distinct GPU of the fleet.
#include "fleet/fleet.hpp"
#include "queries/binaries/read.hpp"
#include "support/lists.hpp"

#include <algorithm>
#include <set>

namespace capsctl {
namespace {

// What a record says of a host's GPUs. Hosts that are equal in this get the same verdict.
struct RecordedGpus {
  std::set<std::string> ids;
  std::string doubt; // why there may be others; empty if there are none

  bool operator<(const RecordedGpus& other) const {
    return std::tie(ids, doubt) < std::tie(other.ids, other.doubt);
  }
};

// Empty unless the record names a GPU.
std::string id_of(const api::DeviceCount& device) {
  const Result<Target> target =
      attempt([&] { return target_of_id(device.target_id.value_or(device.target.value_or(""))); });
  const bool is_gpu = target.error() == nullptr && target.value().processor == device.target &&
                      is_processor_name(target.value().processor) && !is_generic(target.value());
  return is_gpu ? target.value().name() : "";
}

RecordedGpus recorded_gpus(const api::Host& host, const DeviceFilter& is_wanted) {
  RecordedGpus gpus{.doubt = doubt_about_gpus(host)};
  for (const api::DeviceCount& device : host.devices) {
    if (!is_wanted(device)) {
      continue;
    }
    if (std::string id = id_of(device); !id.empty()) {
      gpus.ids.insert(std::move(id));
    } else {
      gpus.doubt = "the record does not say which target one of its GPUs is";
    }
  }
  return gpus;
}

// The GPU as it is recorded, and then with each setting of sramecc if the record has none. xnack is
// each process's own choice, so a verdict only notes what it needs.
std::vector<Gpu> possible_gpus(const std::string& id) {
  Target target = target_of_id(id);
  std::vector<Gpu> gpus{Gpu::of(target)};
  if (!target.sramecc && (target.entry == nullptr || target.entry->has_sramecc)) {
    for (const bool is_on : {false, true}) {
      target.sramecc = is_on;
      gpus.push_back(Gpu::of(target));
    }
  }
  return gpus;
}

api::RunVerdict judge_recorded(const Binaries& binaries, const std::string& id) {
  const std::vector<Gpu> gpus = possible_gpus(id);
  api::RunVerdict verdict = judge(binaries, gpus[0]);
  if (gpus.size() > 1) {
    api::RunVerdict off = judge(binaries, gpus[1]);
    if (off.runs != judge(binaries, gpus[2]).runs) {
      return {.target_id = id,
              .reasons = {fmt::format("it depends on whether sramecc is on in the {}, which the "
                                      "record does not say",
                                      id)},
              .remedies = {"run `capsctl fleet publish` there, with libcaps 0.2 or later"}};
    }
    if (off.runs != verdict.runs) {
      verdict = std::move(off);
    }
  }
  const auto has_generic_code = [](const api::LackingFile& file) {
    return std::ranges::any_of(file.has, [](const auto& has) { return contains(has, "-generic"); });
  };
  // A host may have a newer libcaps than this one, and a GPU that only that one knows.
  if (gpus[0].target.entry == nullptr && !verdict.lacking.empty() &&
      std::ranges::all_of(verdict.lacking, has_generic_code)) {
    return {
        .target_id = id,
        .reasons = {fmt::format("this libcaps does not know which generic code a {} loads", id)}};
  }
  return verdict;
}

// One GPU that cannot run it makes a no, whatever else is in doubt.
api::RunGroup judge_hosts(const RecordedGpus& gpus, Strings hosts,
                          const ByName<api::RunVerdict>& verdicts, Unanswered& unanswered) {
  api::RunGroup group{std::move(hosts), false, sorted_targets({gpus.ids.begin(), gpus.ids.end()})};
  Strings able;
  Strings unable;
  std::string doubt = gpus.doubt;
  for (const std::string& id : group.gpus) {
    if (const api::RunVerdict& verdict = verdicts.at(id); verdict.runs) {
      (*verdict.runs ? able : unable).push_back(id);
    } else if (doubt.empty()) {
      doubt = verdict.reasons.at(0);
    }
  }
  if (!unable.empty()) {
    group.reasons.push_back(fmt::format("it does not run on {}{}", join(unable, ", "),
                                        able.empty() ? "" : ", only on " + join(able, ", ")));
  } else if (!doubt.empty()) {
    group.runs.reset();
    group.reasons.push_back(doubt);
    append(unanswered[doubt], group.hosts);
  } else if (able.empty()) {
    group.reasons.emplace_back("no AMD GPU is there, or its driver is not loaded");
  } else {
    group.runs = true;
  }
  return group;
}

} // namespace

void keep_hosts_that_run(Context& context, const api::FleetRequest& request,
                         const DeviceFilter& is_wanted, Unanswered& unanswered,
                         Partial<api::FleetResult>& result) {
  std::map<RecordedGpus, Strings> hosts_with;
  for (const api::Host& host : result.value.hosts) {
    hosts_with[recorded_gpus(host, is_wanted)].push_back(host.host);
  }
  api::FleetRuns& runs = result.value.runs.emplace();
  std::vector<Gpu> every_gpu;
  for (const auto& [gpus, hosts] : hosts_with) {
    for (const std::string& id : gpus.ids) {
      if (runs.targets.try_emplace(id).second) {
        append(every_gpu, possible_gpus(id));
      }
    }
  }

  const Binaries binaries = read_binaries_for(context, request.runs, !request.no_follow, every_gpu);
  runs.files = binaries.files_with_code();
  runs.missing = binaries.missing;
  const Errors unread = binaries.errors();
  if (runs.files == 0 && !unread.empty()) {
    throw Error(*worst_of(unread));
  }
  if (runs.files == 0 && runs.missing.empty()) {
    throw Error(CAPS_NOT_KNOWN, "no device code was found in {}",
                first_few(transformed(request.runs, quote)));
  }
  for (const Error& error : unread) {
    add_error(result.errors, error);
  }
  for (auto& [id, verdict] : runs.targets) {
    verdict = judge_recorded(binaries, id);
  }

  std::set<std::string> able;
  for (auto& [gpus, hosts] : hosts_with) {
    const api::RunGroup& group =
        runs.groups.emplace_back(judge_hosts(gpus, std::move(hosts), runs.targets, unanswered));
    if (group.runs == true) {
      able.insert(group.hosts.begin(), group.hosts.end());
    }
  }
  // Yes, no and then no answer, each with its largest group first.
  std::ranges::stable_sort(runs.groups, std::greater(), [](const api::RunGroup& group) {
    return std::pair(group.runs, group.hosts.size());
  });
  std::erase_if(result.value.hosts,
                [&](const api::Host& host) { return !able.contains(host.host); });
}

} // namespace capsctl
