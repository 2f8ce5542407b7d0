#include "engine/store/location.hpp"

#include "support/error.hpp"
#include "support/stall.hpp"

#include <algorithm>
#include <array>
#include <sys/vfs.h>
#include <unistd.h>

namespace libcaps {
namespace {

// From statfs(2) and each system's headers: NFS, SMB, CIFS, SMB2, AFS, kAFS, Ceph, Lustre, GPFS,
// BeeGFS, PanFS, 9P, GFS2 and OCFS2.
constexpr std::array<uint32_t, 14> k_network_file_systems{
    0x6969,     0x517b,     0xff534d42, 0xfe534d42, 0x5346414f, 0x6b414653, 0x00c36400,
    0x0bd00bd0, 0x47504653, 0x19830326, 0xaad7aaea, 0x01021997, 0x01161970, 0x7461636f};

constexpr uint32_t k_fuse = 0x65735546;

// Of the nearest folder above it, if the path does not exist.
uint32_t file_system_of(const std::string& path) {
  return file_call(path, [](std::string nearest) {
    struct statfs status{};
    while (statfs(nearest.c_str(), &status) != 0 && contains(nearest, "/")) {
      nearest = folder_of(nearest);
    }
    return static_cast<uint32_t>(status.f_type);
  });
}

bool is_network(uint32_t file_system) {
  return std::ranges::count(k_network_file_systems, file_system) != 0;
}

} // namespace

std::string requested_cache_folder(const std::string& named) {
  if (const std::string folder = named.empty() ? environment("CAPS_CACHE_DIR") : named;
      !folder.empty()) {
    return absolute_path(folder);
  }
  if (const std::string xdg = environment("XDG_CACHE_HOME"); xdg.starts_with('/')) {
    return xdg + "/libcaps";
  }
  const std::string home = environment("HOME");
  return home.starts_with('/') ? home + "/.cache/libcaps" : "";
}

CacheLocation locate_cache(const std::string& named) {
  const std::string folder = requested_cache_folder(named);
  const std::string home = environment("HOME");
  std::string note = "HOME is unset or cannot be written to, so the cache is in a temporary folder";
  // Service accounts have a home such as /nonexistent, which is not ours to make.
  if (!folder.empty() && (folder != home + "/.cache/libcaps" || access_error(home, W_OK) == 0)) {
    const uint32_t file_system = file_system_of(folder);
    if (!is_network(file_system)) {
      return {folder, "", file_system == k_fuse};
    }
    note = fmt::format("{} is on a network file system, so the cache is in a local folder", folder);
  }
  const std::string temporary =
      is_network(file_system_of(temporary_folder())) ? "/tmp" : temporary_folder();
  return {fmt::format("{}/libcaps-cache-{}", temporary, geteuid()), note,
          file_system_of(temporary) == k_fuse};
}

bool is_private(const struct stat& file) {
  return (file.st_uid == geteuid() || file.st_uid == 0) && (file.st_mode & S_IWOTH) == 0;
}

void prepare_cache_folder(const std::string& folder) {
  struct stat status = file_status(folder);
  if (status.st_mode == 0) {
    const int error =
        file_call(folder, [](const std::string& path) { return make_folders(path, 0700); });
    status = file_status(folder);
    if (status.st_mode == 0) {
      throw Error(CAPS_SYSTEM_ERROR, "cannot make {}: {}", folder,
                  errno_text(error != 0 ? error : ENOENT));
    }
  }
  if (!S_ISDIR(status.st_mode)) {
    throw Error(CAPS_SYSTEM_ERROR, "{} is not a folder", folder);
  }
  if (!is_private(status)) {
    throw Error(CAPS_SYSTEM_ERROR, "{} is not private: another user could put answers in it",
                folder);
  }
}

uint64_t cache_size_limit() {
  const std::string text = environment("CAPS_CACHE_SIZE");
  return text.empty() ? uint64_t{64} << 20 : parse_size(text, "CAPS_CACHE_SIZE");
}

uint64_t parse_size(std::string_view text, std::string_view what) {
  const std::string typed = upper(trim(text));
  const size_t digits = std::min(typed.size(), typed.find_first_not_of("0123456789"));
  const auto number = parse_number(std::string_view(typed).substr(0, digits));
  const std::string_view unit = trim(std::string_view(typed).substr(digits));
  unsigned shift = 0;
  for (const std::string_view prefix : {"", "K", "M", "G"}) {
    if (number && *number < uint64_t{1} << (62 - shift) &&
        (unit == prefix || unit == fmt::format("{}B", prefix) ||
         unit == fmt::format("{}IB", prefix))) {
      return *number << shift;
    }
    shift += 10;
  }
  throw Error(CAPS_BAD_INPUT, "{} is {}, not a size such as 64M", what, quote(text));
}

} // namespace libcaps
