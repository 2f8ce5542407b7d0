#include "devices/view.hpp"

#include "catalogue/target.hpp"

#include <algorithm>
#include <cstdlib>
#include <sys/stat.h>
#include <unistd.h>

namespace libcaps {
namespace {

constexpr const char* k_override = "HSA_OVERRIDE_GFX_VERSION";

std::string variable_in(const Environment& variables, const std::string& name) {
  const auto found = variables.find(name);
  return found == variables.end() ? "" : found->second;
}

// `number` counts the nodes that the caller can use, CPUs too.
VisibleGpu with_override(const Node& node, size_t number, const Environment& variables,
                         View& view) {
  for (const std::string& name :
       {fmt::format("{}_{}", k_override, number), std::string(k_override)}) {
    const std::string value = variable_in(variables, name);
    if (value.empty()) {
      continue;
    }
    const auto parts = split(value, ".");
    const auto part = [&](size_t at) { return parse_number(parts[at]).value_or(UINT64_MAX); };
    const bool has_three = parts.size() == 3 && std::ranges::count(value, '.') == 2;
    const std::string processor = has_three ? processor_name(part(0), part(1), part(2)) : "";
    if (!is_processor_name(processor)) {
      view.errors.emplace_back(
          CAPS_BAD_INPUT,
          fmt::format("{} is {}, not a version in three decimal parts such as 9.0.10", name,
                      quote(value)));
      return {&node, "", name};
    }
    return {&node, processor, name};
  }
  return {&node, node.processor(), ""};
}

std::optional<size_t> index_by_uuid(std::string_view digits, const std::vector<VisibleGpu>& gpus) {
  std::optional<size_t> match;
  for (size_t index = 0; index < gpus.size() && !digits.empty(); ++index) {
    const uint64_t id = gpus[index].node->properties["unique_id"].value_or(0);
    if (id != 0 && fmt::format("{:016x}", id).starts_with(digits) && std::exchange(match, index)) {
      return std::nullopt;
    }
  }
  return match;
}

// ROCR takes hex and octal, and stops at a repeat; HIP takes decimal, and passes over a repeat.
std::optional<size_t> index_named(const std::string& entry, bool is_rocr,
                                  const std::vector<VisibleGpu>& gpus) {
  if (entry.starts_with("gpu-")) {
    return index_by_uuid(entry.substr(4), gpus);
  }
  char* end = nullptr;
  const size_t index = strtoul(entry.c_str(), &end, is_rocr ? 0 : 10);
  const bool is_number = is_rocr ? !entry.empty() && *end == '\0' : entry == std::to_string(index);
  return is_number && index < gpus.size() ? std::optional(index) : std::nullopt;
}

void select(const std::string& name, std::string list, View& view) {
  const bool is_rocr = name.starts_with("ROCR");
  std::vector<size_t> chosen;
  std::ranges::replace(list, ',', '\n');
  for (const std::string_view entry : split_lines(list)) {
    const auto index = index_named(lower(is_rocr ? trim(entry) : entry), is_rocr, view.visible);
    const bool repeats = index && std::ranges::count(chosen, *index) > 0;
    if (!index || (repeats && is_rocr)) {
      break;
    }
    if (!repeats) {
      chosen.push_back(*index);
    }
  }
  std::vector<VisibleGpu> kept;
  kept.reserve(chosen.size());
  for (const size_t index : chosen) {
    kept.push_back(view.visible[index]);
  }
  for (size_t index = 0; index < view.visible.size(); ++index) {
    if (std::ranges::count(chosen, index) == 0) {
      view.hidden.push_back({view.visible[index].node, name + " leaves it out"});
    }
  }
  view.visible = std::move(kept);
  view.selected_by.push_back(name);
}

std::string reason_for_none(const Topology& topology, const View& view) {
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

Environment device_environment() {
  Environment variables;
  for (char* const* entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    if (name.size() < text.size() &&
        (name.starts_with("HSA_") || name.ends_with("_VISIBLE_DEVICES"))) {
      variables.emplace(name, text.substr(name.size() + 1));
    }
  }
  return variables;
}

Caller this_caller(const std::string& root) {
  const bool has_devices = access((root + "/dev").c_str(), F_OK) == 0;
  return {device_environment(), [root, has_devices](uint64_t minor) {
            const std::string path = fmt::format("{}/dev/dri/renderD{}", root, minor);
            return !has_devices || access(path.c_str(), R_OK | W_OK) == 0
                       ? ""
                       : fmt::format("{}: {}", path, errno_text(errno));
          }};
}

View view_of(const Topology& topology, const Caller& caller) {
  View view;
  size_t usable_nodes = 0;
  for (const Node& node : topology.nodes) {
    const uint64_t minor = node.properties["drm_render_minor"].value_or(0);
    if (node.file.error == EPERM || node.file.error == EACCES) {
      view.hidden.push_back({&node, "a device cgroup or a file mode denies its properties"});
    } else if (!node.properties["simd_count"]) {
      view.errors.push_back(unreadable(node.file));
    } else if (!node.is_gpu()) {
      ++usable_nodes;
    } else if (std::string problem = minor != 0 ? caller.render_node_problem(minor) : "";
               !problem.empty()) {
      view.hidden.push_back({&node, std::move(problem)});
    } else {
      view.visible.push_back(with_override(node, usable_nodes++, caller.environment, view));
    }
  }
  if (const auto list = caller.environment.find("ROCR_VISIBLE_DEVICES");
      list != caller.environment.end()) {
    select(list->first, list->second, view);
  }
  for (const char* name : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
    if (const std::string list = variable_in(caller.environment, name); !list.empty()) {
      select(name, list, view);
      break;
    }
  }
  if (view.visible.empty()) {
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
  struct stat status{};
  if (!root.empty() && (stat(root.c_str(), &status) != 0 || !S_ISDIR(status.st_mode))) {
    throw Error(CAPS_BAD_INPUT, "the sysroot {} is not a folder{}", quote(root),
                S_ISREG(status.st_mode) ? "; unpack the archive first" : "");
  }
  return root == "/" ? "" : root;
}

} // namespace libcaps
