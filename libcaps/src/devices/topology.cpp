#include "devices/topology.hpp"

#include "catalogue/target.hpp"
#include "support/file.hpp"
#include "support/hash.hpp"
#include "toolchain/watched_paths.hpp"

#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

const Json& device_ids() {
  static const auto* const ids = new Json(parse_json(catalogue_document("device-ids"), "the ids"));
  return *ids;
}

// Heap types 1 and 2 are the GPU's own memory; 0 is the system's.
void add_memory_bank(const Properties& bank, Json& details) {
  const uint64_t heap = bank["heap_type"].value_or(0);
  if (const auto size = bank["size_in_bytes"]; size && (heap == 1 || heap == 2)) {
    details["vramBytes"] = details.value("vramBytes", uint64_t{0}) + *size;
    if (const uint64_t clock = bank["mem_clk_max"].value_or(0); clock != 0) {
      details["memoryClockMhz"] = clock;
    }
  }
}

// The tree has an entry for every instance of a cache; equal ones are counted together.
void add_cache(const Properties& cache, Json& details) {
  constexpr uint64_t instruction_bit = 2;
  const uint64_t line = cache["cache_line_size"].value_or(0);
  Json entry{{"level", cache["level"].value_or(0)},
             {"kind", (cache["type"].value_or(0) & instruction_bit) != 0 ? "instruction" : "data"},
             {"bytes", cache["size"].value_or(0) * 1024},
             {"lineBytes", line != 0 ? Json(line) : Json()}};
  for (Json& known : details["caches"]) {
    entry["count"] = known["count"];
    if (known == entry) {
      known["count"] = known["count"].get<int>() + 1;
      return;
    }
  }
  entry["count"] = 1;
  details["caches"].push_back(std::move(entry));
}

} // namespace

std::string Node::processor() const {
  if (const uint64_t version = properties["gfx_target_version"].value_or(0); version != 0) {
    return processor_name(version / 10000, version / 100 % 100, version % 100);
  }
  for (const auto& [name, ids] : device_ids().at("targets").items()) {
    if (contains(ids.get_ref<const std::string&>(), device_id())) {
      return name;
    }
  }
  return "";
}

std::string Node::device_id() const {
  return fmt::format("{:04x}", properties["device_id"].value_or(0));
}

std::string Node::pci_address() const {
  const auto location = properties["location_id"];
  return location ? libcaps::pci_address(properties["domain"].value_or(0), *location) : "";
}

Topology::Topology(std::string sysroot) : root(std::move(sysroot)) {
  const std::string folder = fmt::format("{}{}", root, k_topology_folder);
  Strings paths{root + "/sys/module/amdgpu/version", root + "/proc/sys/kernel/osrelease",
                root + "/proc/sys/kernel/random/boot_id", folder + "/generation_id"};
  const size_t first_node = paths.size();
  for (const uint64_t number : numbered_entries(folder + "/nodes")) {
    nodes.push_back({number, fmt::format("{}/nodes/{}", folder, number)});
    paths.push_back(nodes.back().folder + "/properties");
  }
  std::vector<SysfsFile> files = read_sysfs(paths);
  module_version = trim(files[0].text);
  kernel = trim(files[1].text);
  for (size_t index = 0; index < nodes.size(); ++index) {
    nodes[index].file = std::move(files[first_node + index]);
    nodes[index].properties = Properties(nodes[index].file.text);
  }
  if (!files[2].text.empty() && !files[3].text.empty()) {
    // A reload starts the generation again, but makes the folder anew.
    std::string facts = fmt::format("{}{}{}{}{}", k_catalogue_hash, files[0].text, files[2].text,
                                    files[3].text, FileStamp::of(folder).text());
    for (const Node& node : nodes) {
      facts += fmt::format("{} {}", node.number, node.file.text);
    }
    driver_identity = "driver " + digest(facts);
  }
}

Strings detail_paths(const Node& node) {
  Strings paths;
  for (const std::string& name : list_folder(node.folder)) {
    const std::string path = fmt::format("{}/{}", node.folder, name);
    if (name == "name") {
      paths.push_back(path);
    } else if (name == "mem_banks" || name == "caches") {
      for (const uint64_t number : numbered_entries(path)) {
        paths.push_back(fmt::format("{}/{}/properties", path, number));
      }
    }
  }
  return paths;
}

Json read_details(const Topology& topology) {
  Strings paths;
  std::vector<const Node*> owners;
  for (const Node& node : topology.nodes) {
    for (std::string& path : node.is_gpu() ? detail_paths(node) : Strings()) {
      paths.push_back(std::move(path));
      owners.push_back(&node);
    }
  }
  Json all = Json::object();
  const std::vector<SysfsFile> files = read_sysfs(paths);
  for (size_t index = 0; index < files.size(); ++index) {
    const SysfsFile& file = files[index];
    if (file.error != 0) {
      add_error(all, unreadable(file));
      continue;
    }
    Json& details = *all.emplace(std::to_string(owners[index]->number), Json::object()).first;
    const std::string_view part = std::string_view(file.path).substr(owners[index]->folder.size());
    if (part.starts_with("/mem_banks")) {
      add_memory_bank(Properties(file.text), details);
    } else if (part.starts_with("/caches")) {
      add_cache(Properties(file.text), details);
    } else if (const auto name = trim(file.text); !name.empty() && name != "ip discovery") {
      details["name"] = name; // newer kernels give every GPU that other one
    }
  }
  return all;
}

Error unreadable(const SysfsFile& file) {
  if (file.error == ETIMEDOUT) {
    return Error(CAPS_TIMEOUT, "reading {} stalled, and was given up", file.path);
  }
  return Error(CAPS_SYSTEM_ERROR, "cannot read {}: {}", file.path,
               file.error != 0 ? errno_text(file.error) : "it has no simd_count");
}

Json is_integrated(const Node& node) {
  if (node.properties["cpu_cores_count"].value_or(0) > 0) {
    return true;
  }
  const Processor* entry = find_processor(node.processor());
  if (entry != nullptr && is_known(entry->integrated)) {
    return entry->integrated != 0;
  }
  return member(device_ids().at("integrated"), node.device_id());
}

} // namespace libcaps
