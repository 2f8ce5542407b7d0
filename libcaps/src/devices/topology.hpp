// The kernel's KFD topology: which nodes there are, and what each says about itself.
#pragma once

#include "devices/sysfs.hpp"

namespace libcaps {

inline constexpr std::string_view k_topology_folder = "/sys/class/kfd/kfd/topology";

struct Node {
  uint64_t number = 0;
  std::string folder;
  SysfsFile file; // its properties
  Properties properties{""};
  size_t card = 0; // a GPU's index in Topology::cards

  [[nodiscard]] bool is_gpu() const { return properties["simd_count"].value_or(0) > 0; }

  // From its version, else from its PCI id; empty if neither says.
  [[nodiscard]] std::string processor() const;

  [[nodiscard]] std::string device_id() const; // four hex digits

  // Such as "0000:63:00"; empty if the tree does not say.
  [[nodiscard]] std::string pci_address() const;

  // Unset where neither the tree nor the catalogue says.
  [[nodiscard]] std::optional<bool> is_integrated() const;
};

// The partitions of a card are the GPU nodes that share its address and its PCI id.
struct Card {
  std::string pci_address;
  std::string device_id;
  int64_t partitions = 0;
};

struct Topology {
  // `root` is a sysroot, or empty for this host.
  explicit Topology(std::string root);
  Topology(const Topology&) = delete; // the nodes point into their own texts

  std::string root;
  std::vector<Node> nodes;
  std::vector<Card> cards;
  std::string module_version;
  std::string kernel;

  // Changes with a reboot, a reload of the driver or a repartition. Empty if that cannot be told.
  std::string driver_identity;
};

// `location` is bus, device and function. The kernel puts a partition's number in the function's
// three bits or, as proposed, above bit 15; both are dropped.
inline std::string pci_address(uint64_t domain, uint64_t location) {
  return fmt::format("{:04x}:{:02x}:{:02x}", domain, location >> 8 & 0xff, location >> 3 & 0x1f);
}

} // namespace libcaps
