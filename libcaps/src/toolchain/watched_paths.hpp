#pragma once

#include "support/text.hpp"

#include <array>
#include <sys/types.h>

namespace libcaps {

// What changes when a file is replaced or written to. Unlike mtime, ctime cannot be set back.
struct FileStamp {
  mode_t mode = 0; // 0 if the file cannot be reached
  std::array<uint64_t, 7> fields{};

  static FileStamp of(const std::string& path);

  [[nodiscard]] bool exists() const { return mode != 0; }
  [[nodiscard]] std::string text() const;

  // True while another write could still leave the stamp as it is: some file systems keep whole
  // seconds.
  [[nodiscard]] bool is_too_recent() const;

  bool operator==(const FileStamp&) const = default;
};

// Every path that a search looked at, present or not. While none has changed, the same search
// would find the same files, so a few stat calls stand in for repeating it.
class WatchedPaths {
public:
  FileStamp watch(const std::string& path);
  [[nodiscard]] bool unchanged() const;

private:
  std::vector<std::pair<std::string, FileStamp>> m_seen;
};

} // namespace libcaps
