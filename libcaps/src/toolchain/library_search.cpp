#include "toolchain/library_search.hpp"

#include "config.hpp"
#include "support/file.hpp"

#include <cstring>
#include <sys/stat.h>

namespace libcaps {
namespace {

// The layout is glibc's sysdeps/generic/dl-cache.h. Strings are offsets from the header.
constexpr std::string_view k_cache_magic = "glibc-ld.so.cache1.1";
constexpr size_t k_cache_header_size = 48;
struct CacheEntry {
  int32_t flags;
  uint32_t name;
  uint32_t path;
  uint32_t unused;
  uint64_t hardware;
};
constexpr int32_t k_abi_flags = 0xff00; // 0 for 32-bit libraries

std::string string_at(std::string_view cache, size_t offset) {
  const std::string_view rest = cache.substr(std::min(offset, cache.size()));
  return std::string(rest.substr(0, rest.find('\0')));
}

} // namespace

std::vector<CachedLibrary> cached_libraries(std::string_view prefix, WatchedPaths& watched) {
  const std::string path = "/etc/ld.so.cache";
  watched.watch(path);
  const MappedFile file(path);
  const std::string_view cache =
      file.bytes().substr(std::min(file.bytes().find(k_cache_magic), file.bytes().size()));
  std::vector<CachedLibrary> libraries;
  if (cache.size() < k_cache_header_size) {
    return libraries;
  }
  uint32_t count = 0;
  std::memcpy(&count, &cache[k_cache_magic.size()], sizeof count);
  for (size_t at = k_cache_header_size; count > 0 && at + sizeof(CacheEntry) <= cache.size();
       at += sizeof(CacheEntry), --count) {
    CacheEntry entry{};
    std::memcpy(&entry, &cache[at], sizeof entry);
    if ((entry.flags & k_abi_flags) != 0 && entry.name < cache.size() &&
        cache.substr(entry.name).starts_with(prefix)) {
      libraries.push_back({string_at(cache, entry.name), string_at(cache, entry.path)});
    }
  }
  return libraries;
}

Strings search_folders(std::string_view search_path, const std::string& origin) {
  Strings folders;
  for (const std::string_view entry : split(search_path, ":")) {
    std::string& folder = folders.emplace_back(entry);
    for (const std::string_view variable : {"$ORIGIN", "${ORIGIN}"}) {
      if (folder.starts_with(variable)) {
        folder.replace(0, variable.size(), origin);
      }
    }
  }
  return folders;
}

std::string find_library(const std::string& name, const Strings& folders, WatchedPaths& watched) {
  if (contains(name, "/")) {
    return watched.watch(name).exists() ? name : "";
  }
  const auto first_in = [&](const Strings& candidates) {
    for (const std::string& folder : candidates) {
      if (std::string path = fmt::format("{}/{}", folder, name); watched.watch(path).exists()) {
        return path;
      }
    }
    return std::string();
  };
  if (std::string path = first_in(folders); !path.empty()) {
    return path;
  }
  for (const CachedLibrary& library : cached_libraries(name, watched)) {
    if (library.name == name && watched.watch(library.path).exists()) {
      return library.path;
    }
  }
  return first_in({fmt::format("/usr/lib/{}", k_multiarch), "/usr/lib64", "/usr/lib"});
}

std::string find_on_path(std::string_view name, std::string_view search_path,
                         WatchedPaths& watched) {
  for (const std::string_view folder : split(search_path, ":")) {
    if (std::string path = fmt::format("{}/{}", folder, name); S_ISREG(watched.watch(path).mode)) {
      return path;
    }
  }
  return "";
}

} // namespace libcaps
