#pragma once

#include "toolchain/toolchain.hpp"

namespace libcaps {

// The names in the AMDGPU assembler's own table, read out of the toolchain's files; none if they
// hold no such table. It is no stable interface, so the names are only candidates.
Strings read_mnemonic_table(const Toolchain& toolchain);

} // namespace libcaps
