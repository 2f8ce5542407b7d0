#include "devices/topology.hpp"

#include "catalogue/target.hpp"
#include "support/hash.hpp"
#include "toolchain/watched_paths.hpp"

#include <algorithm>

namespace libcaps {
namespace {

// Adds the GPU to its card, and returns the card's index. One with no address is a card of its own.
size_t add_to_card(const Node& gpu, std::vector<Card>& cards) {
  const Card own{gpu.pci_address(), gpu.device_id()};
  auto card = std::ranges::find_if(cards, [&](const Card& other) {
    return other.pci_address == own.pci_address && other.device_id == own.device_id;
  });
  if (card == cards.end() || own.pci_address.empty()) {
    card = cards.insert(cards.end(), own);
  }
  ++card->partitions;
  return static_cast<size_t>(card - cards.begin());
}

} // namespace

std::string Node::processor() const {
  if (const uint64_t version = properties["gfx_target_version"].value_or(0); version != 0) {
    return processor_name(version / 10000, version / 100 % 100, version % 100);
  }
  for (const auto& [name, ids] : k_device_ids) {
    if (contains(ids.view(), device_id())) {
      return std::string(name.view());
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

std::optional<bool> Node::is_integrated() const {
  if (properties["cpu_cores_count"].value_or(0) > 0) {
    return true;
  }
  const Processor* entry = find_processor(processor());
  if (entry != nullptr && is_known(entry->integrated)) {
    return entry->integrated != 0;
  }
  for (const auto& [pci_id, integrated] : k_device_kinds) {
    if (pci_id.view() == device_id()) {
      return integrated;
    }
  }
  return std::nullopt;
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
  const std::string& boot = files[2].text;
  const std::string& generation = files[3].text;
  for (size_t index = 0; index < nodes.size(); ++index) {
    Node& node = nodes[index];
    node.file = std::move(files[first_node + index]);
    node.properties = Properties(node.file.text);
    node.card = node.is_gpu() ? add_to_card(node, cards) : 0;
  }
  if (!boot.empty() && !generation.empty()) {
    // A reload of the driver restarts the count of generations, so the folder's stamp is added.
    std::string facts = fmt::format("{} {} {} {} {}", k_catalogue_hash, module_version, boot,
                                    generation, FileStamp::of(folder).text());
    for (const Node& node : nodes) {
      facts += fmt::format("{} {}", node.number, node.file.text);
    }
    driver_identity = "driver " + digest(facts);
  }
}

} // namespace libcaps
