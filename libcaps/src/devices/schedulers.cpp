#include "devices/schedulers.hpp"

#include "catalogue/target.hpp"

#include <algorithm>
#include <functional>
#include <set>

namespace libcaps {
namespace {

// NFD takes this namespace with no setting up. Its newer releases can be told not to add it.
constexpr std::string_view k_label_prefix = "feature.node.kubernetes.io/amd-gpu.";
constexpr size_t k_longest_label_value = 63;

const std::string& known_target(const api::Device& device) {
  // A name of this shape is also short enough for the 63 characters of a label's name.
  if (!device.target || !is_processor_name(*device.target)) {
    throw Error(CAPS_NOT_KNOWN, "the driver does not say which target the GPU of node {} is",
                device.node);
  }
  return *device.target;
}

// Kubernetes allows letters and digits, with "-", "_" and "." between them.
std::string label_value(std::string_view text) {
  std::string value;
  for (const char c : text) {
    if (is_letter(c) || is_digit(c) || (!value.empty() && contains("-_.", {&c, 1}))) {
      value += c;
    } else if (!value.empty() && !value.ends_with('_')) {
      value += '_';
    }
  }
  value.resize(std::min(value.size(), k_longest_label_value));
  return value.substr(0, value.find_last_not_of("-_.") + 1);
}

void add_label(std::string& text, std::string_view name, const std::optional<std::string>& value) {
  if (const std::string valid = label_value(value.value_or("")); !valid.empty()) {
    text += fmt::format("{}{}={}\n", k_label_prefix, name, valid);
  }
}

// The values that a fact has among some devices, in order. An unknown one comes first.
template <typename Fact> auto values_of(const std::vector<api::Device>& devices, Fact fact) {
  std::set<std::remove_cvref_t<std::invoke_result_t<Fact, const api::Device&>>> values;
  for (const api::Device& device : devices) {
    values.insert(std::invoke(fact, device));
  }
  return values;
}

// A pod may be given any of the devices, so a label says only what holds for each of them.
void add_target_labels(std::string& text, const std::string& target,
                       const std::vector<api::Device>& devices) {
  const auto add = [&](std::string_view name, const std::optional<std::string>& value) {
    add_label(text, fmt::format("{}.{}", target, name), value);
  };
  const auto add_least = [&](std::string_view name, auto fact, int64_t unit = 1) {
    if (const std::optional<int64_t> least = *values_of(devices, fact).begin()) {
      add(name, std::to_string(*least / unit));
    }
  };
  const auto add_shared = [&](std::string_view name, auto fact) {
    if (const auto values = values_of(devices, fact); values.size() == 1) {
      add(name, *values.begin());
    }
  };
  add_label(text, target, "true");
  add("count", std::to_string(devices.size()));
  add("cards", std::to_string(values_of(devices, &api::Device::card).size()));
  add("partitioned", *values_of(devices, &api::Device::partitions).rbegin() > 1 ? "true" : "false");
  add_least("compute-units", &api::Device::compute_units);
  add_least("xccs", &api::Device::xccs);
  add_least("vram-mib", &api::Device::vram_bytes, int64_t{1} << 20);
  add_shared("product", &api::Device::name);
  add_shared("device-id", &api::Device::device_id);
  add_shared("sramecc", [](const api::Device& device) -> std::optional<std::string> {
    const std::string id = device.target_id.value_or("");
    if (!contains(id, ":sramecc")) {
      return std::nullopt;
    }
    return contains(id, ":sramecc+") ? "true" : "false";
  });
}

// A job that asks for a gfx942 must not be given an eighth of one.
std::string gres_type(const api::Device& device) {
  if (device.partitions <= 1) {
    return known_target(device);
  }
  return known_target(device) +
         (device.compute_units ? fmt::format("_{}cu", *device.compute_units) : "_partition");
}

} // namespace

std::string nfd_labels(const api::DevicesResult& host) {
  ByName<std::vector<api::Device>> by_target;
  for (const api::Device& device : host.devices) {
    by_target[known_target(device)].push_back(device);
  }
  std::string text;
  add_label(text, "count", std::to_string(host.devices.size()));
  add_label(text, "cards", std::to_string(host.cards));
  if (by_target.size() == 1) {
    add_label(text, "target", by_target.begin()->first);
  }
  if (host.driver) {
    add_label(text, "driver-version", host.driver->version);
  }
  for (const auto& [target, devices] : by_target) {
    add_target_labels(text, target, devices);
  }
  return text;
}

std::string gres_lines(const api::DevicesResult& host, Strings& warnings) {
  std::string text;
  std::set<int64_t> minors;
  for (const api::Device& device : host.devices) {
    if (!device.render_node || !minors.insert(*device.render_node).second) {
      throw Error(CAPS_NOT_KNOWN,
                  "the driver gives the GPU of node {} no render node of its own, so gres.conf "
                  "cannot name its file",
                  device.node);
    }
    // Without the flag Slurm also sets CUDA_VISIBLE_DEVICES, by which HIP would choose again.
    text += fmt::format("Name=gpu Type={} File=/dev/dri/renderD{} Flags=amd_gpu_env\n",
                        gres_type(device), *device.render_node);
  }
  if (!std::ranges::is_sorted(host.devices, {}, &api::Device::render_node)) {
    warnings.emplace_back(
        "the lines are in the order by which ROCR_VISIBLE_DEVICES counts, which here is not the "
        "increasing order of files that Slurm asks for; check which GPU a job gets");
  }
  return text;
}

Strings unlisted_devices(const Partial<api::DevicesResult>& inventory) {
  Strings reasons;
  append_messages(reasons, inventory.errors);
  for (const api::HiddenDevice& hidden : inventory.value.hidden) {
    reasons.push_back(fmt::format("node {} is hidden: {}", hidden.node, hidden.reason));
  }
  if (inventory.value.wsl == true) {
    reasons.push_back(inventory.value.reason.value_or(""));
  }
  return reasons;
}

} // namespace libcaps
