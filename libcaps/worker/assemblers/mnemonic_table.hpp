#pragma once

#include "toolchain/toolchain.hpp"

namespace libcaps {

// Reads the names in the AMDGPU assembler's own table out of the toolchain's files. Gives none if
// they hold no such table. The table is not a stable interface, so the names are only candidates.
Strings read_mnemonic_table(const Toolchain& toolchain);

} // namespace libcaps
