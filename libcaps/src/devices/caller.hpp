// What decides which GPUs a process gets: its variables, and the device files that it may open.
#pragma once

#include "support/text.hpp"

#include <array>
#include <map>

namespace libcaps {

using Environment = std::map<std::string, std::string, std::less<>>;

inline constexpr std::array k_hip_device_variables{"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"};

// A default Caller sets no variable and may open everything, so it sees every GPU of the host.
struct Caller {
  Environment environment;

  // The /dev in which this process's own access is checked. If it is empty, nothing is checked.
  std::string dev_folder;

  // The render nodes that the caller says it can open. They take the place of that check.
  std::optional<std::vector<uint32_t>> render_nodes;

  // These say why the caller cannot open the file and what would help, or are empty if it can.
  [[nodiscard]] std::string kfd_problem() const;
  [[nodiscard]] std::string render_node_problem(uint64_t minor) const;
  // Removes those by which HIP chooses among the GPUs that the HSA runtime gives it.
  void unset_hip_variables();
};

// This process. A sysroot with no dev folder is a recording, in which every file counts as open.
Caller this_caller(const std::string& root);

} // namespace libcaps
