// The kernel's KFD topology: which nodes there are, and what each says about itself.
#pragma once

#include "devices/sysfs.hpp"
#include "support/json.hpp"

namespace libcaps {

inline constexpr std::string_view k_topology_folder = "/sys/class/kfd/kfd/topology";

struct Node {
  uint64_t number = 0;
  std::string folder;
  SysfsFile file; // its properties
  Properties properties{""};

  [[nodiscard]] bool is_gpu() const { return properties["simd_count"].value_or(0) > 0; }

  // From its version, else from its PCI id; empty if neither says.
  [[nodiscard]] std::string processor() const;

  [[nodiscard]] std::string device_id() const; // four hex digits

  // Such as "0000:63:00". Partitions of a card share it.
  [[nodiscard]] std::string pci_address() const;
};

struct Topology {
  // `root` is a sysroot, or empty for this host.
  explicit Topology(std::string root);
  Topology(const Topology&) = delete; // the nodes point into their own texts

  std::string root;
  std::vector<Node> nodes;
  std::string module_version;
  std::string kernel;

  // Changes with a reboot, a reload of the driver or a repartition. Empty if that cannot be told.
  std::string driver_identity;
};

// The files under a node's folder, beside its properties, that say more about it.
Strings detail_paths(const Node& node);

// For each GPU's node number: its name, VRAM, memory clock and caches; and any "errors".
Json read_details(const Topology& topology);

Error unreadable(const SysfsFile& file);

// Null where neither the tree nor the catalogue says.
Json is_integrated(const Node& node);

// `location` is bus, device and function. The kernel puts a partition's number in the function's
// three bits or, as proposed, above bit 15; both are dropped.
inline std::string pci_address(uint64_t domain, uint64_t location) {
  return fmt::format("{:04x}:{:02x}:{:02x}", domain, location >> 8 & 0xff, location >> 3 & 0x1f);
}

} // namespace libcaps
