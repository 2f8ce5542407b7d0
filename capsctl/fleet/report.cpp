// Anyone who can write to Redis can write these records, so none is taken to be well formed.
#include "catalogue/products.hpp"
#include "devices/topology.hpp"
#include "fleet/answers.hpp"
#include "model/json.hpp"
#include "support/lists.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace capsctl {
namespace {

constexpr uint32_t k_usual_quiet_after = 3600;
constexpr size_t k_hosts_named_per_error = 5;

// `text` is a target, a part of a name or a PCI id. If it is empty, every device passes.
DeviceFilter device_filter(const std::string& text) {
  std::string wanted = lower(text);
  if (wanted.starts_with("gfx")) {
    wanted = parse_target(wanted).processor;
  }
  return [wanted, targets = processors_of_product(wanted)](const api::DeviceCount& device) {
    // The timer's sandbox learns no names, and a product then stands for its target.
    return wanted.empty() || device.target == wanted || device.device_id == wanted ||
           (device.name ? contains(lower(*device.name), wanted)
                        : std::ranges::count(targets, device.target.value_or("")) > 0);
  };
}

std::string why_unlisted(const api::Host& host) {
  if (host.unlisted_devices) {
    return host.unlisted_devices->empty() ? "" : host.unlisted_devices->front();
  }
  // 0.1.0 has the driver's problems among the toolchains', and says nothing of hidden GPUs.
  for (const std::string& problem : host.problems) {
    if (contains(problem, k_topology_folder)) {
      return problem;
    }
  }
  return host.driver && host.devices.empty() ? "it has the driver, but the record lists none" : "";
}

// Adds every host to the result. Returns the names of those whose records are damaged.
Strings read_hosts(Redis& redis, uint32_t quiet_after, Partial<api::FleetResult>& result) {
  const int64_t now = redis.now();
  Strings damaged;
  for (const auto& [name, text] : redis.values_under(k_host_prefix, result.errors)) {
    api::Host host;
    try {
      host = {from_json<api::HostRecord>(parse_json(text, "it"))};
    } catch (const Error&) {
      damaged.push_back(name);
      continue;
    }
    host.host = name;
    host.age = now - std::clamp<int64_t>(host.published, 0, now);
    host.quiet = host.age > quiet_after;
    result.value.hosts.push_back(std::move(host));
  }
  return damaged;
}

Error no_answer_for(const Strings& hosts, const std::string& reason) {
  return Error(CAPS_NOT_KNOWN, "no answer for {}: {}",
               first_few(transformed(hosts, quote), k_hosts_named_per_error), reason);
}

} // namespace

std::string doubt_about_gpus(const api::Host& host) {
  const std::string reason = why_unlisted(host);
  return reason.empty() ? "" : "not all of its GPUs were read: " + printable(reason);
}

Partial<api::FleetResult> report_fleet(Redis& redis, Context& context,
                                       const api::FleetRequest& request) {
  PublishedAnswers published(redis, request);
  const DeviceFilter is_wanted = device_filter(request.device);
  Partial<api::FleetResult> result;
  Unanswered unanswered;
  const bool needs_every_host =
      request.drift || published.has_filters() || !request.runs.empty() || !request.device.empty();
  for (const std::string& name :
       read_hosts(redis, request.quiet_after.value_or(k_usual_quiet_after), result)) {
    if (needs_every_host) {
      unanswered["the record is damaged"].push_back(name);
    } else {
      result.warnings.push_back(fmt::format("the record of {} is damaged", quote(name)));
    }
  }
  std::erase_if(result.value.hosts, [&](const api::Host& host) {
    const bool has_device = request.device.empty() || std::ranges::any_of(host.devices, is_wanted);
    if (const std::string doubt = has_device ? "" : doubt_about_gpus(host); !doubt.empty()) {
      unanswered[doubt].push_back(host.host);
    }
    return !has_device || !published.can_build(host, unanswered);
  });
  published.refuse_unknown_names();
  if (!request.runs.empty()) {
    keep_hosts_that_run(context, request, is_wanted, unanswered, result);
  }
  if (request.drift) {
    group_by_answers(published, unanswered, result);
  }
  for (const auto& [reason, hosts] : unanswered) {
    add_error(result.errors, no_answer_for(hosts, reason));
  }
  return result;
}

} // namespace capsctl
