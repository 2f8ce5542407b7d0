#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <sys/types.h>
#include <thread>
#include <vector>

namespace capsd {

// Threads that run tasks, and start as they are needed. Each user has one queue for small requests
// and one for large. A free thread serves the queue that has the fewest running, and a queue that
// has none running gets a spare thread, so that nobody waits behind another's backlog.
class Lane {
public:
  struct Owner {
    uid_t user = 0;
    bool is_large = false;

    auto operator<=>(const Owner&) const = default;
  };

  explicit Lane(size_t usual_threads) : m_usual_threads(usual_threads) {}
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane() { stop(); }

  void post(Owner owner, std::function<void()> task);
  void set_usual_threads(size_t count);

  // Waits for the tasks that have begun, and drops the rest and any that come later.
  void stop();

private:
  struct Queue {
    std::deque<std::function<void()>> tasks;
    size_t running = 0;
    uint64_t last_turn = 0;
  };
  using Queues = std::map<Owner, Queue>;

  Queues::iterator next_in_turn();
  void wake_thread();
  void work();

  std::mutex m_mutex;
  std::condition_variable m_posted;
  Queues m_queues;
  std::vector<std::thread> m_threads;
  size_t m_usual_threads;
  size_t m_running = 0;
  uint64_t m_turns = 0;
  bool m_is_stopped = false;
};

} // namespace capsd
