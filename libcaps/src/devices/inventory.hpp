#pragma once

#include "api.hpp"
#include "devices/view.hpp"
#include "engine/workers/launch.hpp"

namespace libcaps {

class Store;

struct InventoryOptions {
  bool may_open_gpus = true; // libdrm does, to learn their names
  bool asks_runtime = false;
  Store* store = nullptr;
  Duration time_limit = libcaps::time_limit();
};

// The GPUs that `caller` would get. `root` is a sysroot, or empty for this host.
Partial<api::DevicesResult> take_inventory(const std::string& root, const Caller& caller,
                                           const InventoryOptions& options);

// Saves the files that an inventory reads as a .tar.gz, without the numbers that identify a card.
void record_sysroot(const std::string& root, const std::string& archive);

} // namespace libcaps
