#pragma once

#include "engine/job.hpp"
#include "support/process.hpp"
#include "toolchain/toolchain.hpp"

#include <condition_variable>
#include <memory>
#include <mutex>

namespace libcaps {

struct Worker {
  std::string fingerprint;
  std::unique_ptr<Child> process;
  Channel channel{process->socket()};
};

// A bounded set of warm workers, for any toolchains. A worker that stays idle ends by itself.
class WorkerPool {
public:
  explicit WorkerPool(size_t most = 4, Duration idle_limit = std::chrono::seconds(30))
      : m_most(most), m_idle_limit(idle_limit) {}

  // Waits while all workers are busy. Each call must be matched by a call of put_back().
  std::unique_ptr<Worker> take(const Toolchain& toolchain);

  // The worker is null if it has been stopped.
  void put_back(std::unique_ptr<Worker> worker);

  // Forgets the workers that have ended, and counts the rest.
  size_t count();

  // Takes effect for workers that start later.
  void set_limits(size_t most, Duration idle_limit);

private:
  void drop_ended();

  std::mutex m_mutex;
  std::condition_variable m_returned;
  size_t m_most;
  Duration m_idle_limit;
  size_t m_busy = 0;
  std::vector<std::unique_ptr<Worker>> m_idle; // the longest idle first
};

} // namespace libcaps
