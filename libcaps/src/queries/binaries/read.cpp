#include "queries/binaries/read.hpp"

#include "devices/inventory.hpp"
#include "queries/binaries/needs.hpp"
#include "support/lists.hpp"

#include <algorithm>

namespace libcaps {
namespace {

std::vector<Gpu> host_gpus(Context& context) {
  const std::string root = sysroot_for("");
  (void)native_targets(root); // it says why, if there is no GPU or one is not known
  Engine& engine = context.toolchains().engine();
  const InventoryOptions options{
      .may_open_gpus = false, .store = engine.store(), .time_limit = engine.time_limit()};
  Caller caller = this_caller(root);
  const std::vector<api::Device> visible = take_inventory(root, caller, options).value.devices;
  // A new value of HIP's variable replaces the old, so it counts among all of the runtime's GPUs.
  caller.unset_hip_variables();
  const std::vector<api::Device> all = take_inventory(root, caller, options).value.devices;
  return transformed(visible, [&](const api::Device& device) {
    const auto index = std::ranges::find(all, device.node, &api::Device::node) - all.begin();
    return Gpu{target_of_id(device.target_id.value_or("")),
               device.target.value_or(""),
               device.overridden_by.value_or(""),
               device.name,
               device.integrated == true,
               static_cast<size_t>(index)};
  });
}

} // namespace

FilesRead read_binaries(Context& context, const Strings& paths, const ReadOptions& options) {
  Collection collection(context, options.kernel_targets);
  collection.add_named(paths);
  std::vector<api::MissingFile> missing;
  if (options.follows_needs) {
    missing = follow_needs(collection);
  }
  restore_kpack_code(collection);
  return {
      {std::move_iterator(collection.files.begin()), std::move_iterator(collection.files.end())},
      std::move(missing)};
}

// Kernels take a hundred times as long as targets do, and few questions turn on them.
Binaries read_binaries_for(Context& context, const Strings& paths, bool follows_needs,
                           std::span<const Gpu> gpus) {
  Binaries binaries(read_binaries(context, paths, {follows_needs}));
  if (Strings processors = kernels_needed(binaries, gpus); !processors.empty()) {
    return Binaries(read_binaries(context, paths, {follows_needs, std::move(processors)}));
  }
  return binaries;
}

NamedGpus gpus_named(Context& context, const Strings& names) {
  NamedGpus named;
  const auto add = [&named](const Gpu& gpu) {
    if (std::ranges::none_of(named.gpus, std::bind_front(&Gpu::is_like, &gpu))) {
      named.gpus.push_back(gpu);
    }
  };
  const auto add_target = [&](const Target& target) {
    if (is_generic(target)) {
      throw Error(CAPS_BAD_INPUT, "{} is no GPU, but code for several; name one", target.processor);
    }
    add(Gpu::of(target));
  };
  for (const std::string& list : names) {
    for (const TargetItem& item : parse_target_list(list)) {
      if (const auto* target = std::get_if<Target>(&item)) {
        add_target(*target);
      } else if (const auto* family = std::get_if<Family>(&item)) {
        std::ranges::for_each(family->members, add_target);
      } else if (std::get<TargetWord>(item) == TargetWord::native) {
        named.host = host_gpus(context);
        std::ranges::for_each(named.host, add);
      } else {
        for (const Processor& processor : k_processors) {
          if (processor.members.empty()) {
            add_target(parse_target(processor.name));
          }
        }
      }
    }
  }
  return named;
}

} // namespace libcaps
