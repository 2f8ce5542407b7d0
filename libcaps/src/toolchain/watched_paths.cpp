#include "toolchain/watched_paths.hpp"

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <sys/stat.h>

namespace libcaps {

FileStamp FileStamp::of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    return {};
  }
  const auto field = [](auto value) { return static_cast<uint64_t>(value); };
  return {status.st_mode,
          {field(status.st_ctim.tv_sec), field(status.st_ctim.tv_nsec),
           field(status.st_mtim.tv_sec), field(status.st_mtim.tv_nsec), field(status.st_size),
           status.st_dev, status.st_ino}};
}

std::string FileStamp::text() const {
  std::string text;
  for (const uint64_t field : fields) {
    text.append(std::to_string(field)) += ' ';
  }
  return text;
}

bool FileStamp::is_too_recent() const {
  const uint64_t changed_at = fields[0];
  const uint64_t nanoseconds = fields[1];
  return nanoseconds == 0 && static_cast<uint64_t>(time(nullptr)) <= changed_at + 2;
}

FileStamp WatchedPaths::watch(const std::string& path) {
  const auto known = std::ranges::find(m_seen, path, &decltype(m_seen)::value_type::first);
  return known != m_seen.end() ? known->second
                               : m_seen.emplace_back(path, FileStamp::of(path)).second;
}

std::optional<std::string> WatchedPaths::variable(const std::string& name) {
  const auto known =
      std::ranges::find(m_variables, name, &decltype(m_variables)::value_type::first);
  if (known != m_variables.end()) {
    return known->second;
  }
  const char* value = secure_getenv(name.c_str());
  return m_variables
      .emplace_back(name, value != nullptr ? std::optional<std::string>(value) : std::nullopt)
      .second;
}

Strings WatchedPaths::assignments(std::span<const char* const> names) {
  Strings set;
  for (const char* name : names) {
    if (const auto value = variable(name)) {
      set.push_back(fmt::format("{}={}", name, *value));
    }
  }
  return set;
}

bool WatchedPaths::unchanged() const {
  const auto same_file = [](const auto& seen) { return FileStamp::of(seen.first) == seen.second; };
  const auto same_value = [](const auto& seen) {
    const char* value = secure_getenv(seen.first.c_str());
    return value != nullptr ? seen.second == value : !seen.second;
  };
  return std::ranges::all_of(m_seen, same_file) && std::ranges::all_of(m_variables, same_value);
}

} // namespace libcaps
