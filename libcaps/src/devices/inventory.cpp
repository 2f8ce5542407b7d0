#include "devices/inventory.hpp"

#include "catalogue/overrides.hpp"
#include "catalogue/target.hpp"
#include "devices/details.hpp"
#include "devices/gpu_reports.hpp"
#include "engine/store/store.hpp"
#include "model/json.hpp"
#include "support/file.hpp"
#include "support/lists.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

using Inventory = Partial<api::DevicesResult>;

constexpr uint64_t k_sramecc_bit = 0x04000000;

// Keeps facts that are slow to read for as long as the driver stays as it is. Facts that came with
// an error are not kept.
template <typename Facts, typename Read>
Partial<Facts> cached_per_driver(const Topology& topology, Store* store, std::string key,
                                 Read read) {
  if (store == nullptr || topology.driver_identity.empty()) {
    return read();
  }
  Entry entry{std::move(key), {}};
  const std::array entries{&entry};
  store->read(topology.driver_identity, entries);
  if (entry.answer) {
    return {from_json<Facts>(parse_json(*entry.answer, "the cached device facts"))};
  }
  Partial<Facts> facts = read();
  bool is_complete = facts.errors.empty();
  if constexpr (std::is_same_v<Facts, api::DrmReport>) {
    is_complete = !facts.value.unavailable; // libdrm may be installed later
  }
  if (is_complete) {
    entry.answer = dump_json(to_json(facts.value));
    store->write(topology.driver_identity, entries);
  }
  return facts;
}

// The effective target with its features. xnack is a mode of the process, not a fact of the tree.
std::string target_id(const VisibleGpu& gpu, const Environment& variables) {
  Target target{gpu.effective_target, {}, {}, find_processor(gpu.effective_target)};
  const auto setting = [&](const char* name) -> std::optional<bool> {
    const auto found = variables.find(name);
    const bool is_set = found != variables.end() && (found->second == "0" || found->second == "1");
    return is_set ? std::optional(found->second == "1") : std::nullopt;
  };
  if (target.entry != nullptr && target.entry->has_sramecc) {
    target.sramecc = setting("HSA_ENABLE_SRAMECC");
    if (const auto capability = gpu.node->properties["capability"]; capability && !target.sramecc) {
      target.sramecc = (*capability & k_sramecc_bit) != 0;
    }
  }
  if (target.entry != nullptr && target.entry->has_xnack) {
    target.xnack = setting("HSA_XNACK");
  }
  return target.name();
}

api::Device describe_device(const Topology& topology, const VisibleGpu& gpu,
                            const Environment& variables, api::NodeDetails details = {}) {
  const Node& node = *gpu.node;
  const Properties& properties = node.properties;
  const auto simds = properties.amount("simd_count");
  const auto simds_per_cu = properties.amount("simd_per_cu");
  return {
      .node = static_cast<int64_t>(node.number),
      .target = unless_empty(node.processor()),
      .effective_target = unless_empty(gpu.effective_target),
      .overridden_by = unless_empty(gpu.overridden_by),
      .target_id = unless_empty(target_id(gpu, variables)),
      .name = std::move(details.name),
      .device_id = unless_empty(properties["device_id"] ? "0x" + node.device_id() : ""),
      .pci = unless_empty(node.pci_address()),
      .card = static_cast<int64_t>(node.card),
      .partitions = topology.cards[node.card].partitions,
      .integrated = node.is_integrated(),
      .compute_units = simds && simds_per_cu ? std::optional(*simds / *simds_per_cu) : std::nullopt,
      .simds_per_cu = simds_per_cu,
      .xccs = properties.amount("num_xcc").value_or(1),
      .wave_size = properties.amount("wave_front_size"),
      .max_waves_per_simd = properties.amount("max_waves_per_simd"),
      .lds_bytes = properties.amount("lds_size_in_kb", 1024),
      .vram_bytes = details.vram_bytes,
      .clock_mhz = properties.amount("max_engine_clk_fcompute"),
      .memory_clock_mhz = details.memory_clock_mhz,
      .render_node = properties.amount("drm_render_minor"),
      .caches = std::move(details.caches),
  };
}

api::Driver describe_driver(const Topology& topology) {
  return {"amdgpu", unless_empty(topology.module_version), unless_empty(topology.kernel)};
}

// Equal GPUs share one warning.
void warn_of_override(const VisibleGpu& gpu, Strings& warnings) {
  if (gpu.overridden_by.empty() || gpu.effective_target.empty()) {
    return;
  }
  const std::string chip = gpu.node->processor();
  const OverrideVerdict verdict = judge_override(chip, gpu.effective_target);
  if (verdict.is_advisable()) {
    return;
  }
  const char* danger = "may be unsafe";
  if (verdict.safety != OverrideSafety::not_known) {
    danger = verdict.safety == OverrideSafety::unsafe ? "is unsafe" : "is unsafe for some kernels";
  }
  add_once(warnings, override_in_words(gpu.overridden_by, chip, gpu.effective_target, danger,
                                       verdict.reason));
}

// What libdrm can tell depends on which render nodes there are, and which the caller can open.
std::string libdrm_cache_key(const Topology& topology, const Caller& caller) {
  std::string key = "libdrm " + environment("CAPS_DRM_LIBRARY");
  for (const Node& node : topology.nodes) {
    const uint64_t minor = node.properties["drm_render_minor"].value_or(0);
    key += minor == 0 || caller.render_node_problem(minor).empty() ? '+' : '-';
  }
  return key + join(list_folder(topology.root + "/dev/dri"), " ");
}

// libdrm only adds to the topology, so its failure is a warning.
void add_libdrm(const Topology& topology, const Caller& caller, const InventoryOptions& options,
                Inventory& inventory) {
  const auto report =
      cached_per_driver<api::DrmReport>(topology, options.store, libdrm_cache_key(topology, caller),
                                        [&] { return ask_libdrm(options.time_limit); });
  append_messages(inventory.warnings, report.errors);
  api::DevicesResult& result = inventory.value;
  result.libdrm = report.value.unavailable.value_or("ok");
  for (const api::DrmGpu& gpu : items_of(report.value.gpus)) {
    if (std::ranges::count(topology.cards, gpu.pci, &Card::pci_address) == 0) {
      result.other_gpus.push_back(gpu);
    }
    for (api::Device& device : result.devices) {
      if (device.pci == gpu.pci && gpu.name) {
        device.name = gpu.name;
      }
    }
    if (gpu.drm_version) {
      result.driver = describe_driver(topology);
      result.driver->drm_version = gpu.drm_version;
    }
  }
}

void add_runtime(const Topology& topology, Caller caller, Duration limit, Inventory& inventory) {
  Partial<api::RuntimeReport> report = ask_runtime(caller.environment, limit);
  // HIP chooses among the runtime's GPUs, so its variables stay out of the comparison.
  caller.unset_hip_variables();
  std::vector<api::Device> devices;
  for (const VisibleGpu& gpu : view_of(topology, caller).visible) {
    devices.push_back(describe_device(topology, gpu, caller.environment));
  }
  if (report.value.gpus) {
    report.value.disagreements = runtime_disagreements(devices, *report.value.gpus);
  }
  for (const Error& error : report.errors) {
    add_error(inventory.errors, error);
  }
  inventory.value.runtime = std::move(report.value);
}

} // namespace

Inventory take_inventory(const std::string& root, const Caller& caller,
                         const InventoryOptions& options) {
  const Topology topology(root);
  const View view = view_of(topology, caller);
  auto details = cached_per_driver<api::TopologyDetails>(topology, options.store, "details",
                                                         [&] { return read_details(topology); });

  Inventory inventory{.errors = view.errors};
  api::DevicesResult& result = inventory.value;
  result.cards = std::ssize(topology.cards);
  result.selected_by = view.selected_by;
  result.reason = unless_empty(view.reason);
  if (view.is_wsl) {
    result.wsl = true;
  }
  if (!topology.nodes.empty()) {
    result.driver = describe_driver(topology);
  }
  result.devices.reserve(view.visible.size());
  for (const VisibleGpu& gpu : view.visible) {
    api::NodeDetails& own = details.value.nodes[std::to_string(gpu.node->number)];
    result.devices.push_back(describe_device(topology, gpu, caller.environment, std::move(own)));
    warn_of_override(gpu, inventory.warnings);
  }
  for (const auto& [node, reason] : view.hidden) {
    result.hidden.push_back(
        {static_cast<int64_t>(node->number), unless_empty(node->processor()), reason});
  }
  for (const Error& error : details.errors) {
    add_error(inventory.errors, error);
  }
  // The system's libdrm sees this host, which has nothing to do with a sysroot.
  if (options.may_open_gpus && (root.empty() || !environment("CAPS_DRM_LIBRARY").empty())) {
    add_libdrm(topology, caller, options, inventory);
  }
  if (options.asks_runtime) {
    add_runtime(topology, caller, options.time_limit, inventory);
  }
  return inventory;
}

} // namespace libcaps
