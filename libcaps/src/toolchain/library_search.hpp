// Finds libraries where the dynamic loader would, and programs where a shell would. The worker
// checks the libraries against what the loader really mapped.
#pragma once

#include "toolchain/watched_paths.hpp"

namespace libcaps {

struct CachedLibrary {
  std::string name;
  std::string path;
};

// The entries of the loader's cache whose names start with `prefix`, in the loader's order.
std::vector<CachedLibrary> cached_libraries(std::string_view prefix, WatchedPaths& watched);

// The folders of an RPATH or RUNPATH, with $ORIGIN filled in.
Strings search_folders(std::string_view search_path, const std::string& origin);

// Looks in `folders`, then in the cache, then in the system's folders. Empty if it is nowhere.
std::string find_library(const std::string& name, const Strings& folders, WatchedPaths& watched);

// The first file of this name in a list of folders such as PATH. Empty if there is none.
std::string find_on_path(std::string_view name, std::string_view search_path,
                         WatchedPaths& watched);

} // namespace libcaps
