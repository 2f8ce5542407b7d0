#pragma once

#include "catalogue/target.hpp"

namespace libcaps {

// Throws CAPS_BAD_INPUT, with the reason, for a kernel that cannot launch, and CAPS_NOT_KNOWN if
// the catalogue lacks a constant of the target.
caps_occupancy_result occupancy_of(const Target& target, const caps_kernel& kernel);

} // namespace libcaps
