#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace capsd {

// Threads that run tasks in order. They start as they are needed.
class Lane {
public:
  explicit Lane(size_t most_threads) : m_most_threads(most_threads) {}
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane() { stop(); }

  void post(std::function<void()> task);
  void set_most_threads(size_t count);

  // Waits for the tasks that have begun, and drops the rest and any that come later.
  void stop();

private:
  void work();

  std::mutex m_mutex;
  std::condition_variable m_posted;
  std::deque<std::function<void()>> m_tasks;
  std::vector<std::thread> m_threads;
  size_t m_most_threads;
  size_t m_waiting = 0;
  bool m_is_stopped = false;
};

} // namespace capsd
