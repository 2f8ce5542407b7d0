#pragma once

#include "devices/view.hpp"

namespace libcaps {

class Store;

struct InventoryOptions {
  bool asks_libdrm = false;
  bool asks_runtime = false;
  Store* store = nullptr;
};

// What `capsctl devices` prints; schemas/devices.schema.json gives the format.
Json take_inventory(const std::string& root, const Caller& caller, const InventoryOptions& options);

// Saves the files that an inventory reads as a .tar.gz, without the numbers that identify a card.
void record_sysroot(const std::string& root, const std::string& archive);

} // namespace libcaps
