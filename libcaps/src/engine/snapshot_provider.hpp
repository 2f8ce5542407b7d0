#pragma once

#include "engine/provider.hpp"

#include <memory>

namespace libcaps {

// Answers from a snapshot's file, with no toolchain. Throws CAPS_BAD_INPUT.
std::shared_ptr<Provider> open_snapshot(const std::string& path);

} // namespace libcaps
