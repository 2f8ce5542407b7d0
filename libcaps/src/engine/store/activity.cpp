#include "engine/store/activity.hpp"

#include <algorithm>
#include <ctime>
#include <fcntl.h>
#include <thread>
#include <unistd.h>

namespace libcaps {
namespace {

using namespace std::chrono_literals;

constexpr off_t k_counters_byte = 0;

Fd open_activity(const std::string& folder) {
  return Fd(open((folder + "/activity").c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
}

// Locks of the open file, not of the process, so that they also work between threads.
bool is_held_by_another(const Fd& file, int command, off_t byte) {
  struct flock lock{F_WRLCK, SEEK_SET, byte, 1, 0};
  if (fcntl(file.get(), command, &lock) != 0) {
    return errno == EAGAIN || errno == EACCES;
  }
  return command == F_OFD_GETLK && lock.l_type != F_UNLCK;
}

// Closing would not do: a child that the host forked meanwhile shares the open file.
void unlock(const Fd& file, off_t byte) {
  struct flock lock{F_UNLCK, SEEK_SET, byte, 1, 0};
  fcntl(file.get(), F_OFD_SETLK, &lock);
}

// No count or time comes near this limit, and random bytes almost always exceed it.
bool is_damaged(const Activity& activity) {
  constexpr uint64_t k_limit = uint64_t{1} << 52;
  const auto& [hits, misses, failures, probes, calls, microseconds] = activity.counters;
  const auto time = static_cast<uint64_t>(activity.trouble_time);
  return std::max({hits, misses, failures, probes, calls, microseconds, time}) >= k_limit;
}

Activity read_from(const Fd& file) {
  Activity activity;
  if (pread(file.get(), &activity, sizeof activity, 0) != sizeof activity || is_damaged(activity)) {
    return {};
  }
  activity.trouble.back() = '\0';
  return activity;
}

template <typename Change>
bool update(const std::string& folder, Duration patience, Change change) {
  const Fd file = open_activity(folder);
  for (int tries = 0; is_held_by_another(file, F_OFD_SETLK, k_counters_byte); ++tries) {
    if (tries == patience.count()) {
      return false; // a count is not worth a longer wait
    }
    std::this_thread::sleep_for(1ms);
  }
  Activity activity = read_from(file);
  change(activity);
  const ssize_t written = pwrite(file.get(), &activity, sizeof activity, 0);
  unlock(file, k_counters_byte);
  return written > 0;
}

} // namespace

Counters& Counters::operator+=(const Counters& more) {
  hits += more.hits;
  misses += more.misses;
  failures += more.failures;
  probes += more.probes;
  probe_calls += more.probe_calls;
  probe_microseconds += more.probe_microseconds;
  return *this;
}

Activity read_activity(const std::string& folder) {
  return read_from(Fd(open((folder + "/activity").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)));
}

bool add_counters(const std::string& folder, const Counters& more) {
  return update(folder, more.misses == 0 ? 3ms : 500ms,
                [&](Activity& activity) { activity.counters += more; });
}

void note_trouble(const std::string& folder, std::string_view trouble) {
  update(folder, 50ms, [&](Activity& activity) {
    activity.trouble_time = trouble.empty() ? 0 : time(nullptr);
    activity.trouble = {};
    trouble.copy(activity.trouble.data(), activity.trouble.size() - 1);
  });
}

ProbeLock::ProbeLock(const std::string& folder, uint64_t topic)
    : m_file(folder.empty() ? Fd() : open_activity(folder)),
      m_byte(static_cast<off_t>(topic >> 2) + 1) {}

ProbeLock::~ProbeLock() { unlock(m_file, m_byte); }

bool ProbeLock::lock_or_wait(Deadline deadline) {
  if (!is_held_by_another(m_file, F_OFD_SETLK, m_byte)) {
    return true;
  }
  // A blocking lock has no time limit, and would let those who wait through one at a time.
  for (auto pause = 2ms; Clock::now() < deadline; pause = std::min(pause + 2ms, 50ms)) {
    std::this_thread::sleep_for(pause);
    if (!is_held_by_another(m_file, F_OFD_GETLK, m_byte)) {
      return false;
    }
  }
  return true;
}

} // namespace libcaps
