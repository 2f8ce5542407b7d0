#include "devices/sysfs.hpp"

#include "support/stall.hpp"

#include <algorithm>
#include <mutex>

namespace libcaps {
namespace {

constexpr std::chrono::seconds k_longest_read{1};
// After this many stalls the driver's own lock is likely held, so every other read would stall.
constexpr int k_most_stalls = 3;
constexpr size_t k_largest_sysfs_file = 65536;

// What the caller shares with its reading threads. The caller skips a stalled file by raising
// `next`. If that read ever returns, its thread sees the change and stops.
struct Reading {
  std::mutex mutex;
  std::vector<SysfsFile> files;
  size_t next = 0;
};

void read_files_from(Reading& reading, size_t index) {
  std::unique_lock lock(reading.mutex);
  while (index == reading.next && index < reading.files.size()) {
    SysfsFile file{reading.files[index].path};
    lock.unlock();
    file.error = read_file(file.path, file.text, k_largest_sysfs_file);
    lock.lock();
    if (index != reading.next) {
      return;
    }
    reading.files[index] = std::move(file);
    reading.next = ++index;
  }
}

} // namespace

std::vector<SysfsFile> read_sysfs(const Strings& paths) {
  const auto reading = std::make_shared<Reading>();
  for (const std::string& path : paths) {
    reading->files.push_back({path, ETIMEDOUT});
  }
  size_t first = 0;
  for (int stalls = 0; first < paths.size() && stalls < k_most_stalls; ++stalls) {
    try {
      FileThread(k_longest_read, [reading, first] { read_files_from(*reading, first); }).wait();
      break;
    } catch (const Error&) {
      const std::lock_guard lock(reading->mutex);
      reading->next = first = reading->next + 1;
    }
  }
  const std::lock_guard lock(reading->mutex);
  reading->next = SIZE_MAX;
  return std::move(reading->files);
}

Error unreadable(const SysfsFile& file) {
  if (file.error == ETIMEDOUT) {
    return Error(CAPS_TIMEOUT, "reading {} stalled, and was given up", file.path);
  }
  return Error(CAPS_SYSTEM_ERROR, "cannot read {}: {}", file.path,
               file.error != 0 ? errno_text(file.error) : "it has no simd_count");
}

Properties::Properties(std::string_view text) {
  m_entries.reserve(48);
  for (const std::string_view line : split_lines(text)) {
    if (const size_t space = line.find(' '); space != std::string_view::npos) {
      m_entries.emplace_back(line.substr(0, space), line.substr(space + 1));
    }
  }
}

std::optional<uint64_t> Properties::operator[](std::string_view key) const {
  const auto found = std::ranges::find(m_entries, key, &decltype(m_entries)::value_type::first);
  return found == m_entries.end() ? std::nullopt : parse_number(trim(found->second));
}

std::optional<int64_t> Properties::amount(std::string_view key, uint64_t unit) const {
  constexpr uint64_t largest = uint64_t{1} << 46; // more is damage, and could overflow a sum
  const uint64_t value = (*this)[key].value_or(0);
  return value != 0 && value <= largest / unit ? std::optional<int64_t>(value * unit)
                                               : std::nullopt;
}

std::vector<uint64_t> numbered_entries(const std::string& folder) {
  std::vector<uint64_t> numbers;
  for (const std::string& name : list_folder(folder)) {
    if (const auto number = parse_number(name)) {
      numbers.push_back(*number);
    }
  }
  std::ranges::sort(numbers);
  return numbers;
}

} // namespace libcaps
