// What a user can do about binaries that do not run on a GPU.
#pragma once

#include "binaries/verdict.hpp"

namespace libcaps {

// Adds the remedies, any override that is advisable, and notes on those that are not.
void add_remedies(const Binaries& binaries, const Gpu& gpu, std::span<const Gpu> host,
                  api::RunVerdict& verdict);

} // namespace libcaps
