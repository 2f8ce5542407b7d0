#pragma once

#include "engine/job.hpp"
#include "support/process.hpp"
#include "toolchain/toolchain.hpp"

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>

namespace libcaps {

struct Worker {
  std::string fingerprint;
  std::unique_ptr<Child> process;
  Channel channel{process->socket()};
};

// A bounded set of warm workers, for any toolchains. A worker that stays idle ends by itself.
//
// A free worker goes to the waiting user who holds the fewest. Long work never takes the last one,
// and nor does short work for a toolchain that has all the others, which may have stalled.
class WorkerPool {
public:
  explicit WorkerPool(size_t most = 4, Duration idle_limit = std::chrono::seconds(30))
      : m_most(most), m_idle_limit(idle_limit) {}

  // Whom the calling thread works for, where there is more than one user.
  static void set_user(uid_t user);

  // Waits for its turn. A thread holds one worker at most, and must then call put_back().
  std::unique_ptr<Worker> take(const Toolchain& toolchain, bool is_long);

  // The worker is null if it has been stopped.
  void put_back(std::unique_ptr<Worker> worker);

  bool has_idle(const Toolchain& toolchain);

  // Forgets the workers that have ended, and counts the rest.
  size_t count();

  // Takes effect for workers that start later.
  void set_limits(size_t most, Duration idle_limit);
  Duration idle_limit();

private:
  struct Claim {
    pthread_t thread;
    uid_t user;
    const std::string* fingerprint;
    bool is_long;
  };

  [[nodiscard]] bool has_room_for(const Claim& claim) const;
  [[nodiscard]] const Claim* next_in_turn() const;
  std::unique_ptr<Worker> find_or_start(const Toolchain& toolchain);
  void drop_ended();

  std::mutex m_mutex;
  std::condition_variable m_changed;
  size_t m_most;
  Duration m_idle_limit;
  std::list<Claim> m_waiting; // the longest waiting first
  std::list<Claim> m_busy;
  std::vector<std::unique_ptr<Worker>> m_idle; // the longest idle first
};

} // namespace libcaps
