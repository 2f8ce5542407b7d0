#include "devices/view.hpp"

#include "catalogue/target.hpp"
#include "devices/selection.hpp"
#include "support/lists.hpp"
#include "support/stall.hpp"

#include <algorithm>
#include <unistd.h>

namespace libcaps {
namespace {

// The processor that a value such as "9.0.10" names, or "" if the value is malformed.
std::string overriding_processor(std::string_view value) {
  const auto parts = split(value, ".");
  if (parts.size() != 3 || std::ranges::count(value, '.') != 2) {
    return "";
  }
  const auto part = [&](size_t index) { return parse_number(parts[index]).value_or(UINT64_MAX); };
  const std::string processor = processor_name(part(0), part(1), part(2));
  return is_processor_name(processor) ? processor : "";
}

// `number` is the runtime's for the node. It counts the nodes that the caller can use, CPUs too.
VisibleGpu with_override(const Node& node, size_t number, const Environment& variables,
                         Errors& errors) {
  const std::string for_all = "HSA_OVERRIDE_GFX_VERSION";
  for (const std::string& name : {fmt::format("{}_{}", for_all, number), for_all}) {
    const auto found = variables.find(name);
    if (found == variables.end() || found->second.empty()) {
      continue;
    }
    const std::string processor = overriding_processor(found->second);
    if (processor.empty()) {
      add_error(errors, Error(CAPS_BAD_INPUT,
                              "{} is {}, not a version in three decimal parts such as 9.0.10", name,
                              quote(found->second)));
    }
    return {&node, processor, name};
  }
  return {&node, node.processor(), ""};
}

std::vector<uint64_t> unique_ids_of(const View& view) {
  return transformed(view.visible, [](const VisibleGpu& gpu) {
    return gpu.node->properties["unique_id"].value_or(0);
  });
}

void apply_selection(const Selection& selection, View& view) {
  const std::vector<VisibleGpu> candidates = std::move(view.visible);
  view.visible = transformed(selection.indexes, [&](size_t index) { return candidates[index]; });
  const char* why = selection.is_empty ? " is set but empty" : " leaves it out";
  for (size_t index = 0; index < candidates.size(); ++index) {
    if (std::ranges::count(selection.indexes, index) == 0) {
      view.hidden.push_back({candidates[index].node, selection.variable + why});
    }
  }
  view.selected_by.push_back(selection.variable);
}

bool is_wsl(const std::string& root) {
  return access_error(root + "/dev/dxg", F_OK) == 0 && access_error(root + "/dev/kfd", F_OK) != 0;
}

std::string reason_for_none(const Topology& topology, const View& view) {
  if (view.is_wsl) {
    return "this is WSL, where GPUs are reached through /dev/dxg and the kernel does not describe "
           "them; name the target that rocminfo gives";
  }
  if (!view.hidden.empty()) {
    return fmt::format("every GPU is hidden ({}): {}", view.hidden.size(),
                       view.hidden.back().reason);
  }
  if (topology.nodes.empty()) {
    return fmt::format("there is no KFD topology in {}{}: the host has no AMD GPU, or the amdgpu "
                       "driver is not loaded",
                       topology.root, k_topology_folder);
  }
  return view.errors.empty() ? "the KFD topology has no GPU node" : view.errors.front().what();
}

} // namespace

View view_of(const Topology& topology, const Caller& caller) {
  const std::string kfd_problem = caller.kfd_problem();
  const auto problem_with = [&](const Node& gpu) {
    const uint64_t minor = gpu.properties["drm_render_minor"].value_or(0);
    return !kfd_problem.empty() || minor == 0 ? kfd_problem : caller.render_node_problem(minor);
  };
  View view;
  size_t usable_nodes = 0;
  for (const Node& node : topology.nodes) {
    if (node.file.error == EPERM || node.file.error == EACCES) {
      view.hidden.push_back({&node, "a device cgroup or a file mode denies its properties"});
    } else if (!node.properties["simd_count"]) {
      add_error(view.errors, unreadable(node.file));
    } else if (!node.is_gpu()) {
      ++usable_nodes;
    } else if (std::string problem = problem_with(node); !problem.empty()) {
      view.hidden.push_back({&node, std::move(problem)});
    } else {
      view.visible.push_back(with_override(node, usable_nodes++, caller.environment, view.errors));
    }
  }
  for (const auto read_selection : {rocr_selection, hip_selection}) {
    if (const auto selection = read_selection(caller.environment, unique_ids_of(view))) {
      apply_selection(*selection, view);
    }
  }
  if (view.visible.empty()) {
    view.is_wsl = is_wsl(topology.root);
    view.reason = reason_for_none(topology, view);
  }
  return view;
}

Strings native_targets(const std::string& root) {
  const Topology topology(root);
  const View view = view_of(topology, this_caller(root));
  if (!view.errors.empty()) {
    throw Error(view.errors[0].status(), "`native` cannot be answered: {}", view.errors[0].what());
  }
  if (view.visible.empty()) {
    throw Error(CAPS_NO_DEVICE, "`native` needs a GPU, and {}", view.reason);
  }
  Strings targets;
  for (const VisibleGpu& gpu : view.visible) {
    if (gpu.effective_target.empty()) {
      throw Error(CAPS_NOT_KNOWN,
                  "`native` cannot be answered: the driver gives no target for node {}, and its "
                  "PCI id {} is not known",
                  gpu.node->number, gpu.node->device_id());
    }
    targets.push_back(gpu.effective_target);
  }
  std::ranges::sort(targets, precedes);
  return targets;
}

std::string sysroot_for(const std::string& named) {
  const std::string root = named.empty() ? environment("CAPS_SYSROOT") : named;
  if (const mode_t mode = file_status(root).st_mode; !root.empty() && !S_ISDIR(mode)) {
    throw Error(CAPS_BAD_INPUT, "the sysroot {} is not a folder{}", quote(root),
                S_ISREG(mode) ? "; unpack the archive first" : "");
  }
  return root == "/" ? "" : root;
}

} // namespace libcaps
