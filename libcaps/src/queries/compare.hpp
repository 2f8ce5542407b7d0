#pragma once

#include "engine/snapshot.hpp"

namespace libcaps {

// Where two sets of answers differ. What only a newer libcaps records is no difference. What one
// side cannot speak for is an error, and the two are then not the same.
Partial<api::Differences> compare(const Snapshot& before, const Snapshot& after);

// The same for two targets of one toolchain.
Partial<api::Differences> compare(const Snapshot& snapshot, const Target& a, const Target& b);

} // namespace libcaps
