#include "devices/inventory.hpp"

#include "catalogue/target.hpp"
#include "devices/gpu_reports.hpp"
#include "engine/store/store.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

constexpr uint64_t k_sramecc_bit = 0x04000000;

// A fact that is slow to read, kept for as long as the driver stays as it is.
Json per_driver(const Topology& topology, Store* store, std::string key,
                const std::function<Json()>& read) {
  if (store == nullptr || topology.driver_identity.empty()) {
    return read();
  }
  Entry entry{std::move(key), {}};
  const std::array entries{&entry};
  if (store->read(topology.driver_identity, entries) == 1) {
    return parse_json(entry.answer.value_or(""), "the cached device facts");
  }
  Json facts = read();
  if (!facts.contains("errors") && !facts.contains("unavailable")) {
    entry.answer = dump_json(facts);
    store->write(topology.driver_identity, entries);
  }
  return facts;
}

// Partitions of a card share its address and its PCI id.
class Cards {
public:
  explicit Cards(const Topology& topology) {
    for (const Node& node : topology.nodes) {
      if (node.is_gpu()) {
        const std::string address = node.pci_address();
        const std::string name = address.empty() ? node.folder : address + node.device_id();
        const auto known = std::ranges::find(m_names, name);
        m_card_of[&node] = static_cast<size_t>(known - m_names.begin());
        if (known == m_names.end()) {
          m_names.push_back(name);
        }
        ++m_partitions[m_card_of[&node]];
      }
    }
  }

  [[nodiscard]] size_t card_of(const Node& node) const { return m_card_of.at(&node); }
  [[nodiscard]] size_t partitions_of(size_t card) const { return m_partitions.at(card); }
  [[nodiscard]] size_t count() const { return m_names.size(); }

private:
  Strings m_names;
  std::map<const Node*, size_t> m_card_of;
  std::map<size_t, size_t> m_partitions;
};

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

Json describe_device(const VisibleGpu& gpu, const Cards& cards, const Json& details,
                     const Environment& variables) {
  const Node& node = *gpu.node;
  Json device;
  const auto set_number = [&](const char* name, const char* key, uint64_t unit = 1) {
    const uint64_t value = node.properties[key].value_or(0);
    device[name] = value != 0 ? Json(value * unit) : Json();
    return value;
  };
  device["node"] = node.number;
  device["target"] = text_or_null(node.processor());
  device["effectiveTarget"] = text_or_null(gpu.effective_target);
  device["overriddenBy"] = text_or_null(gpu.overridden_by);
  device["targetId"] = text_or_null(target_id(gpu, variables));
  device["deviceId"] = node.properties["device_id"] ? Json("0x" + node.device_id()) : Json();
  device["pci"] = text_or_null(node.pci_address());
  device["card"] = cards.card_of(node);
  device["partitions"] = cards.partitions_of(cards.card_of(node));
  device["integrated"] = is_integrated(node);
  const uint64_t simds = set_number("simdsPerCu", "simd_per_cu");
  device["computeUnits"] =
      simds != 0 ? Json(node.properties["simd_count"].value_or(0) / simds) : Json();
  device["xccs"] = std::max<uint64_t>(1, node.properties["num_xcc"].value_or(1));
  set_number("waveSize", "wave_front_size");
  set_number("maxWavesPerSimd", "max_waves_per_simd");
  set_number("ldsBytes", "lds_size_in_kb", 1024);
  set_number("clockMhz", "max_engine_clk_fcompute");
  set_number("renderNode", "drm_render_minor");
  for (const char* name : {"name", "vramBytes", "memoryClockMhz", "caches"}) {
    device[name] = member(details, name);
  }
  return device;
}

void add_libdrm(const Topology& topology, const Caller& caller, Store* store, Json& inventory) {
  std::string key = "libdrm " + environment("CAPS_DRM_LIBRARY"); // and what the caller can open
  for (const Node& node : topology.nodes) {
    key += caller.render_node_problem(node.properties["drm_render_minor"].value_or(0));
  }
  for (const std::string& name : list_folder(topology.root + "/dev/dri")) {
    key += name;
  }
  const Json report = per_driver(topology, store, key, ask_libdrm);
  inventory["libdrm"] = report.value("unavailable", "ok");
  if (report.contains("failed")) {
    inventory["warnings"].push_back(report.at("unavailable"));
  }
  for (const Json& gpu : member(report, "gpus")) {
    const auto is_here = [&](const Node& node) { return gpu.at("pci") == node.pci_address(); };
    if (std::ranges::none_of(topology.nodes, is_here)) {
      inventory["otherGpus"].push_back(gpu);
    }
    for (Json& device : inventory["devices"]) {
      if (device["pci"] == gpu.at("pci") && gpu.at("name").is_string()) {
        device["name"] = gpu["name"];
      }
    }
    if (gpu.at("drmVersion").is_string()) {
      inventory["driver"]["drmVersion"] = gpu["drmVersion"];
    }
  }
}

void add_runtime(const Topology& topology, Caller caller, Json& inventory) {
  Json report = ask_runtime(caller.environment);
  // HIP chooses among the runtime's GPUs, so its variables stay out of the comparison.
  caller.environment.erase("HIP_VISIBLE_DEVICES");
  caller.environment.erase("CUDA_VISIBLE_DEVICES");
  Json devices = Json::array();
  const Cards cards(topology);
  for (const VisibleGpu& gpu : view_of(topology, caller).visible) {
    devices.push_back(describe_device(gpu, cards, nullptr, caller.environment));
  }
  report["disagreements"] =
      report.contains("gpus") ? runtime_disagreements(devices, report["gpus"]) : Json::array();
  if (report.erase("failed") > 0) {
    add_error(inventory, Error(CAPS_SYSTEM_ERROR, "{}", report["unavailable"].get<std::string>()));
  }
  inventory["runtime"] = std::move(report);
}

} // namespace

Json take_inventory(const std::string& root, const Caller& caller,
                    const InventoryOptions& options) {
  const Topology topology(root);
  const View view = view_of(topology, caller);
  const Cards cards(topology);
  const Json details =
      per_driver(topology, options.store, "details", [&] { return read_details(topology); });

  Json inventory{{"driver", nullptr},
                 {"devices", Json::array()},
                 {"cards", cards.count()},
                 {"hidden", Json::array()},
                 {"otherGpus", Json::array()},
                 {"selectedBy", view.selected_by},
                 {"reason", text_or_null(view.reason)}};
  if (!topology.nodes.empty()) {
    inventory["driver"] = {{"name", "amdgpu"},
                           {"version", text_or_null(topology.module_version)},
                           {"kernel", text_or_null(topology.kernel)}};
  }
  for (const VisibleGpu& gpu : view.visible) {
    inventory["devices"].push_back(describe_device(
        gpu, cards, member(details, std::to_string(gpu.node->number)), caller.environment));
  }
  for (const HiddenGpu& gpu : view.hidden) {
    inventory["hidden"].push_back({{"node", gpu.node->number},
                                   {"target", text_or_null(gpu.node->processor())},
                                   {"reason", gpu.reason}});
  }
  for (const auto& errors : {view.errors, errors_in(details)}) {
    for (const Error& error : errors) {
      add_error(inventory, error);
    }
  }
  if (options.asks_libdrm) {
    add_libdrm(topology, caller, options.store, inventory);
  }
  if (options.asks_runtime) {
    add_runtime(topology, caller, inventory);
  }
  return inventory;
}

} // namespace libcaps
