#pragma once

#include "support/error.hpp"

namespace libcaps {

struct SysfsFile {
  std::string path;
  int error = 0; // ETIMEDOUT for a read that stalled
  std::string text;
};

// Reads on another thread, since a file of a hung driver blocks whoever reads it.
std::vector<SysfsFile> read_sysfs(const Strings& paths);

Error unreadable(const SysfsFile& file);

// The lines of "key number" in a KFD properties file. It points into the text.
class Properties {
public:
  explicit Properties(std::string_view text);

  [[nodiscard]] std::optional<uint64_t> operator[](std::string_view key) const;

  // A size or a count, times its unit. The kernel writes 0 for one that it does not know.
  [[nodiscard]] std::optional<int64_t> amount(std::string_view key, uint64_t unit = 1) const;

private:
  std::vector<std::pair<std::string_view, std::string_view>> m_entries;
};

// The numbered entries of a folder, in order.
std::vector<uint64_t> numbered_entries(const std::string& folder);

} // namespace libcaps
