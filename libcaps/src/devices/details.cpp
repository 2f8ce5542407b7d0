#include "devices/details.hpp"

#include "support/file.hpp"
#include "support/lists.hpp"

#include <unistd.h>

namespace libcaps {
namespace {

// Heap types 1 and 2 are the GPU's own memory, and 0 is the system's.
void add_memory_bank(const Properties& bank, api::NodeDetails& details) {
  const uint64_t heap = bank["heap_type"].value_or(0);
  if (bank["size_in_bytes"] && (heap == 1 || heap == 2)) {
    details.vram_bytes = details.vram_bytes.value_or(0) + bank.amount("size_in_bytes").value_or(0);
    if (const auto clock = bank.amount("mem_clk_max")) {
      details.memory_clock_mhz = clock;
    }
  }
}

// The tree has an entry for every instance of a cache, so equal ones are counted together.
void add_cache(const Properties& properties, api::NodeDetails& details) {
  constexpr uint64_t instruction_bit = 2;
  const bool holds_instructions = (properties["type"].value_or(0) & instruction_bit) != 0;
  const api::DeviceCache cache{.level = properties.amount("level").value_or(0),
                               .kind = holds_instructions ? "instruction" : "data",
                               .bytes = properties.amount("size", 1024).value_or(0),
                               .line_bytes = properties.amount("cache_line_size")};
  add_counted(details.caches ? *details.caches : details.caches.emplace(), cache);
}

void add_detail(const Node& node, const SysfsFile& file, api::NodeDetails& details) {
  const std::string_view part = std::string_view(file.path).substr(node.folder.size());
  if (part.starts_with("/mem_banks")) {
    add_memory_bank(Properties(file.text), details);
  } else if (part.starts_with("/caches")) {
    add_cache(Properties(file.text), details);
  } else if (trim(file.text) != "ip discovery") { // newer kernels give every GPU this name
    details.name = unless_empty(trim(file.text));
  }
}

} // namespace

Strings detail_paths(const Node& node) {
  Strings paths;
  if (std::string name = node.folder + "/name"; access_error(name, F_OK) == 0) {
    paths.push_back(std::move(name));
  }
  for (const std::string& folder : {node.folder + "/mem_banks", node.folder + "/caches"}) {
    for (const uint64_t number : numbered_entries(folder)) {
      paths.push_back(fmt::format("{}/{}/properties", folder, number));
    }
  }
  return paths;
}

Partial<api::TopologyDetails> read_details(const Topology& topology) {
  Strings paths;
  std::vector<const Node*> owners;
  for (const Node& node : topology.nodes) {
    for (std::string& path : node.is_gpu() ? detail_paths(node) : Strings()) {
      paths.push_back(std::move(path));
      owners.push_back(&node);
    }
  }
  Partial<api::TopologyDetails> result;
  const std::vector<SysfsFile> files = read_sysfs(paths);
  for (size_t index = 0; index < files.size(); ++index) {
    const Node& node = *owners[index];
    if (files[index].error != 0) {
      add_error(result.errors, unreadable(files[index]));
    } else {
      add_detail(node, files[index], result.value.nodes[std::to_string(node.number)]);
    }
  }
  return result;
}

} // namespace libcaps
