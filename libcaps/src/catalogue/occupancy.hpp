#pragma once

#include "catalogue/target.hpp"

namespace libcaps {

inline constexpr Value k_usual_workgroup = 256;

// Throws CAPS_BAD_INPUT, with the reason, for a kernel that cannot launch, and CAPS_NOT_KNOWN if a
// constant that this kernel needs is neither in the catalogue nor measured. `workgroups` is 0 where
// only it cannot be told.
caps_occupancy_result occupancy_of(const Target& target, const caps_kernel& kernel,
                                   const Constants& measured = {}, bool is_cu_mode = false);

// The waves that so many workgroups of this kernel put on the fullest SIMD. That may be fewer than
// `waves_per_simd`, since a compiler counts registers wave by wave.
Value waves_of_workgroups(const Target& target, const caps_kernel& kernel, Value workgroups,
                          const Constants& measured, bool is_cu_mode);

} // namespace libcaps
