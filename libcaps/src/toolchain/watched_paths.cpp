#include "toolchain/watched_paths.hpp"

#include "support/stall.hpp"

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <ranges>

namespace libcaps {

namespace {

constexpr std::chrono::seconds k_time_until_trusted{3};

FileStamp stamp_from(const struct stat& status) {
  const auto field = [](auto value) { return static_cast<uint64_t>(value); };
  return {status.st_mode,
          {field(status.st_ctim.tv_sec), field(status.st_ctim.tv_nsec),
           field(status.st_mtim.tv_sec), field(status.st_mtim.tv_nsec), field(status.st_size),
           status.st_dev, status.st_ino}};
}

} // namespace

FileStamp FileStamp::of(const std::string& path) { return stamp_from(file_status(path)); }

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
  return nanoseconds == 0 &&
         static_cast<uint64_t>(time(nullptr)) < changed_at + k_time_until_trusted.count();
}

FileStamp WatchedPaths::watch(const std::string& path) {
  const auto known = std::ranges::find(m_seen, path, &decltype(m_seen)::value_type::first);
  if (known != m_seen.end()) {
    return known->second;
  }
  const FileStamp stamp = m_seen.emplace_back(path, FileStamp::of(path)).second;
  if (stamp.is_too_recent()) {
    m_lapses_at = Clock::now() + k_time_until_trusted;
  }
  return stamp;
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
  if (const std::optional<bool> known = unchanged_if_local()) {
    return *known;
  }
  return on_file_thread(FileTimeLimit::current(), [seen = m_seen] {
    return std::ranges::all_of(
        seen, [](const auto& file) { return FileStamp::of(file.first) == file.second; });
  });
}

std::optional<bool> WatchedPaths::unchanged_if_local() const {
  const auto same_value = [](const auto& seen) {
    const char* value = secure_getenv(seen.first.c_str());
    return value != nullptr ? seen.second == value : !seen.second;
  };
  if (Clock::now() >= m_lapses_at || !std::ranges::all_of(m_variables, same_value)) {
    return false;
  }
  for (const auto& [path, stamp] : m_seen) {
    if (const auto status = local_status(path); !status || stamp_from(*status) != stamp) {
      return status ? std::optional(false) : std::nullopt;
    }
  }
  return true;
}

Strings WatchedPaths::paths() const {
  const auto paths = std::views::keys(m_seen);
  return {paths.begin(), paths.end()};
}

} // namespace libcaps
