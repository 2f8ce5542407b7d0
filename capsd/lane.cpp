#include "lane.hpp"

#include <utility>

namespace capsd {
namespace {

constexpr size_t k_most_spare_threads = 16;

} // namespace

void Lane::post(Owner owner, std::function<void()> task) {
  const std::lock_guard lock(m_mutex);
  if (!m_is_stopped) {
    m_queues[owner].tasks.push_back(std::move(task));
    wake_thread();
  }
}

void Lane::set_usual_threads(size_t count) {
  const std::lock_guard lock(m_mutex);
  m_usual_threads = count;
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

Lane::Queues::iterator Lane::next_in_turn() {
  const auto rank = [](const Queue& queue) { return std::pair(queue.running, queue.last_turn); };
  auto next = m_queues.end();
  for (auto each = m_queues.begin(); each != m_queues.end(); ++each) {
    const Queue& queue = each->second;
    if (!queue.tasks.empty() &&
        m_running < m_usual_threads + (queue.running == 0 ? k_most_spare_threads : 0) &&
        (next == m_queues.end() || rank(queue) < rank(next->second))) {
      next = each;
    }
  }
  return next;
}

// The thread that takes the next task wakes another for the one after it.
void Lane::wake_thread() {
  if (next_in_turn() == m_queues.end()) {
    return;
  }
  if (m_running == m_threads.size()) {
    m_threads.emplace_back([this] { work(); });
  } else {
    m_posted.notify_one();
  }
}

void Lane::work() {
  std::unique_lock lock(m_mutex);
  while (true) {
    m_posted.wait(lock, [this] { return m_is_stopped || next_in_turn() != m_queues.end(); });
    if (m_is_stopped) {
      return;
    }
    const auto turn = next_in_turn();
    Queue& queue = turn->second;
    std::function<void()> task = std::move(queue.tasks.front());
    queue.tasks.pop_front();
    queue.last_turn = ++m_turns;
    ++queue.running;
    ++m_running;
    wake_thread();
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
    --m_running;
    if (--queue.running == 0 && queue.tasks.empty()) {
      m_queues.erase(turn);
    }
  }
}

} // namespace capsd
