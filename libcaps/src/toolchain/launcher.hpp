// Finds the compiler behind hipcc, amdclang and ccache.
#pragma once

#include "toolchain/hipcc.hpp"

namespace libcaps {

// The program that does the work when `command` runs: the compiler at the end of a chain of
// launchers, or the first program in the chain that is not understood. `command` is a program, or
// ccache and a compiler. Whatever swayed the result is added to `watched`. Throws
// CAPS_NO_TOOLCHAIN if a launcher has no compiler.
std::string program_behind(Strings command, const HipccSettingsSource& settings,
                           WatchedPaths& watched);

// The caller's variables that a launcher reads, as NAME=value, for a wrapper that may run one.
Strings launcher_variables(WatchedPaths& watched);

} // namespace libcaps
