// A small file beside the store, through which processes count their work and share probes. It is
// no table, because a write to SQLite would cost a cache hit several times over.
#pragma once

#include "support/file.hpp"
#include "support/socket.hpp"

#include <array>

namespace libcaps {

struct Counters {
  uint64_t hits = 0;     // questions answered from a cache
  uint64_t misses = 0;   // questions put to a worker
  uint64_t failures = 0; // those that it could not answer
  uint64_t probes = 0;   // times that the catalogue's lines were run for a target
  uint64_t probe_calls = 0;
  uint64_t probe_microseconds = 0;

  Counters& operator+=(const Counters& more);
  bool operator==(const Counters&) const = default;
};

struct Activity {
  Counters counters;
  int64_t trouble_time = 0; // in Unix seconds
  std::array<char, 200> trouble{};
};

Activity read_activity(const std::string& folder);

// Both do nothing if the file cannot be written. The first says whether it could be.
bool add_counters(const std::string& folder, const Counters& more);
// An empty text forgets the last.
void note_trouble(const std::string& folder, std::string_view trouble);

// A lock on one answer, so that others who want it wait and do not probe for it too. The kernel
// releases it when its process ends, however that ends.
class ProbeLock {
public:
  ProbeLock(const std::string& folder, uint64_t topic);
  ProbeLock(const ProbeLock&) = delete;
  ProbeLock& operator=(const ProbeLock&) = delete;
  ~ProbeLock();

  // False if another holds it; this then returns when that one has let go. True also where there
  // are no locks, or at the deadline: a stopped process must not hold up a build.
  bool lock_or_wait(Deadline deadline);

private:
  Fd m_file;
  off_t m_byte;
};

} // namespace libcaps
