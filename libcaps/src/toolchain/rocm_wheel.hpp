// The ROCm that pip installs, as TheRock's packaging scripts lay it out.
#pragma once

#include "toolchain/watched_paths.hpp"

namespace libcaps {

// The folder of the core package, a ROCm prefix, for each Python of an environment that has one.
Strings wheel_prefixes(const std::string& python_prefix, WatchedPaths& watched);

// What the console script hipcc, amdclang or amdclang++ runs. Empty for any other file.
std::string wheel_script_target(const std::string& real, WatchedPaths& watched);

// A wheel cannot hold links, so a small program stands for each link to a compiler. This is the
// file that it runs, under its own name. Empty for any other file.
std::string wheel_stub_target(const std::string& real, const FileStamp& stamp);

} // namespace libcaps
