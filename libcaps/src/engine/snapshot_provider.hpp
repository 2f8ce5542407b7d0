#pragma once

#include "engine/provider.hpp"

#include <memory>

namespace libcaps {

// Answers from a snapshot's file, with no toolchain. Throws CAPS_BAD_INPUT.
std::shared_ptr<Provider> open_snapshot(const std::string& path);

// Errors call the snapshot by `name`.
std::shared_ptr<Provider> provider_of(api::SnapshotResult snapshot, const std::string& name);

} // namespace libcaps
