#include "lane.hpp"

#include <utility>

namespace capsd {

void Lane::post(std::function<void()> task) {
  {
    const std::lock_guard lock(m_mutex);
    if (m_is_stopped) {
      return;
    }
    m_tasks.push_back(std::move(task));
    if (m_tasks.size() > m_waiting && m_threads.size() < m_most_threads) {
      m_threads.emplace_back([this] { work(); });
    }
  }
  m_posted.notify_one();
}

void Lane::set_most_threads(size_t count) {
  const std::lock_guard lock(m_mutex);
  m_most_threads = count;
}

void Lane::stop() {
  std::unique_lock lock(m_mutex);
  m_is_stopped = true;
  std::vector<std::thread> threads = std::exchange(m_threads, {});
  lock.unlock();
  m_posted.notify_all();
  for (std::thread& thread : threads) {
    thread.join();
  }
}

void Lane::work() {
  std::unique_lock lock(m_mutex);
  while (true) {
    ++m_waiting;
    m_posted.wait(lock, [this] { return m_is_stopped || !m_tasks.empty(); });
    --m_waiting;
    if (m_is_stopped) {
      return;
    }
    std::function<void()> task = std::move(m_tasks.front());
    m_tasks.pop_front();
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
  }
}

} // namespace capsd
