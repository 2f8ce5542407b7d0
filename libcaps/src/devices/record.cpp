#include "devices/details.hpp"
#include "devices/gpu_reports.hpp"
#include "devices/inventory.hpp"
#include "support/fields.hpp"
#include "support/file.hpp"
#include "support/lists.hpp"
#include "support/stall.hpp"

namespace libcaps {
namespace {

// unique_id is the card's serial number, and hive_id is made from those of linked cards.
std::string without_serial_numbers(std::string_view text) {
  std::string kept;
  for (const std::string_view line : split_lines(text)) {
    if (!line.starts_with("unique_id") && !line.starts_with("hive_id")) {
      kept.append(line) += '\n';
    }
  }
  return kept;
}

} // namespace

void record_sysroot(const std::string& root, const std::string& archive) {
  const Topology topology(root);
  if (topology.nodes.empty()) {
    throw Error(CAPS_NO_DEVICE, "there is no KFD topology to record in {}{}", root,
                k_topology_folder);
  }
  Strings paths{root + "/sys/module/amdgpu/version", root + "/proc/sys/kernel/osrelease"};
  for (const Node& node : topology.nodes) {
    append(paths, node.is_gpu() ? detail_paths(node) : Strings());
  }
  std::vector<SysfsFile> files = read_sysfs(paths);
  append(files, transformed(topology.nodes, &Node::file));
  FieldWriter members;
  for (const SysfsFile& file : files) {
    if (file.error == 0) {
      members.text(file.path.substr(root.size() + 1)).text(without_serial_numbers(file.text));
    }
  }
  replace_file(archive, run_worker_task("libarchive", {}, time_limit(), members.take()));
}

} // namespace libcaps
