#include "devices/sysfs.hpp"

#include "support/file.hpp"
#include "support/scope_exit.hpp"

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>

namespace libcaps {
namespace {

constexpr std::chrono::seconds k_longest_read{1};
constexpr int k_most_stalls = 3; // more mean that the driver's lock is held, and all would stall
constexpr size_t k_largest_sysfs_file = 65536;

// A reader that stalls is abandoned with this.
struct Reading {
  std::mutex mutex;
  std::condition_variable finished;
  std::vector<SysfsFile> files;
  size_t next = 0;
};

void read_files_from(const std::shared_ptr<Reading>& reading, size_t index) {
  std::unique_lock lock(reading->mutex);
  while (index == reading->next && index < reading->files.size()) {
    SysfsFile file{reading->files[index].path};
    lock.unlock();
    file.error = read_file(file.path, file.text, k_largest_sysfs_file);
    lock.lock();
    if (index != reading->next) {
      return;
    }
    reading->files[index] = std::move(file);
    reading->next = ++index;
  }
  reading->finished.notify_one();
}

void start_reader(const std::shared_ptr<Reading>& reading) {
  // The host's signals must not land on a thread that it does not know of.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const ScopeExit restore([&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); });
  std::thread(read_files_from, reading, reading->next).detach();
}

} // namespace

std::vector<SysfsFile> read_sysfs(const Strings& paths) {
  const auto reading = std::make_shared<Reading>();
  for (const std::string& path : paths) {
    reading->files.push_back({path, ETIMEDOUT});
  }
  std::unique_lock lock(reading->mutex);
  const auto is_done = [&] { return reading->next == paths.size(); };
  for (int stalls = 0; !is_done() && stalls < k_most_stalls; ++stalls) {
    start_reader(reading);
    for (size_t seen = SIZE_MAX; !is_done() && seen != reading->next;) {
      seen = reading->next;
      reading->finished.wait_for(lock, k_longest_read, is_done);
    }
    reading->next += is_done() ? 0 : 1;
  }
  reading->next = SIZE_MAX;
  return std::move(reading->files);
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
