// The compiler that ccache would run, by the rules of its manual and its execute.cpp.
#pragma once

#include "toolchain/watched_paths.hpp"

namespace libcaps {

inline constexpr std::array k_ccache_variables{
    "CCACHE_CC",      "CCACHE_COMPILER", "CCACHE_CONFIGPATH", "CCACHE_DIR",
    "CCACHE_PATH",    "CCACHE_PREFIX",   "CCACHE_SAFE_DIRS",  "HOME",
    "XDG_CONFIG_HOME"};

// `real` has no links in it.
bool is_ccache(const std::string& real);

// What the ccache at `real` runs when it is asked for `compiler`. Empty if its settings leave a
// doubt. Throws CAPS_NO_TOOLCHAIN if it would find no compiler.
std::string ccache_compiler(const std::string& real, const std::string& compiler,
                            WatchedPaths& watched);

// The first executable of this name in a list of folders that is not a link to ccache, or "".
std::string find_past_ccache(std::string_view name, std::string_view search_path,
                             WatchedPaths& watched);

} // namespace libcaps
