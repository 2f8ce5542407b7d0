#pragma once

#include "support/socket.hpp"

#include <array>
#include <sys/types.h>

namespace libcaps {

// What changes when a file is replaced or written to. Unlike mtime, ctime cannot be set back.
struct FileStamp {
  mode_t mode = 0; // 0 if the file cannot be reached
  std::array<uint64_t, 7> fields{};

  static FileStamp of(const std::string& path);

  [[nodiscard]] bool exists() const { return mode != 0; }
  [[nodiscard]] uint64_t size() const { return fields[4]; }
  [[nodiscard]] std::string text() const;

  // True while another write could still leave the stamp as it is: some file systems keep whole
  // seconds.
  [[nodiscard]] bool is_too_recent() const;

  bool operator==(const FileStamp&) const = default;
};

// Every path and variable that a search looked at, present or not. While none has changed, the same
// search would find the same files, so a few stat calls stand in for repeating it.
class WatchedPaths {
public:
  FileStamp watch(const std::string& path);

  // Nothing if the variable is unset, which some launchers tell from an empty one.
  std::optional<std::string> variable(const std::string& name);

  // NAME=value for each of these variables that is set.
  Strings assignments(std::span<const char* const> names);

  // Throws CAPS_TIMEOUT if a file has stalled.
  [[nodiscard]] bool unchanged() const;

  // The same with no wait, or nothing if a file is one that could stall.
  [[nodiscard]] std::optional<bool> unchanged_if_local() const;

  [[nodiscard]] Strings paths() const;

  // A search that met a stamp too recent to trust counts as changed once it can be trusted.
  [[nodiscard]] Deadline lapses_at() const { return m_lapses_at; }

private:
  std::vector<std::pair<std::string, FileStamp>> m_seen;
  std::vector<std::pair<std::string, std::optional<std::string>>> m_variables;
  Deadline m_lapses_at = k_never;
};

} // namespace libcaps
