#include "engine/workers/pool.hpp"

#include "engine/workers/launch.hpp"

#include <algorithm>
#include <poll.h>

namespace libcaps {

std::unique_ptr<Worker> WorkerPool::take(const Toolchain& toolchain) {
  std::unique_lock lock(m_mutex);
  m_returned.wait(lock, [this] { return m_busy < m_most; });
  drop_ended();
  const auto warm = std::find_if(m_idle.rbegin(), m_idle.rend(), [&](const auto& worker) {
    return worker->fingerprint == toolchain.fingerprint;
  });
  std::unique_ptr<Worker> worker;
  if (warm != m_idle.rend()) {
    worker = std::move(*warm);
    m_idle.erase(warm.base() - 1);
  } else {
    while (m_busy + m_idle.size() >= m_most) {
      m_idle.erase(m_idle.begin());
    }
    worker = std::make_unique<Worker>(Worker{
        toolchain.fingerprint, launch_worker({"assemble", toolchain.path, toolchain.fingerprint,
                                              std::to_string(m_idle_limit.count())},
                                             toolchain.variables)});
  }
  ++m_busy;
  return worker;
}

void WorkerPool::put_back(std::unique_ptr<Worker> worker) {
  const std::lock_guard lock(m_mutex);
  --m_busy;
  if (worker) {
    m_idle.push_back(std::move(worker));
  }
  m_returned.notify_one();
}

size_t WorkerPool::count() {
  const std::lock_guard lock(m_mutex);
  drop_ended();
  return m_busy + m_idle.size();
}

void WorkerPool::set_limits(size_t most, Duration idle_limit) {
  const std::lock_guard lock(m_mutex);
  m_most = most;
  m_idle_limit = idle_limit;
  m_returned.notify_all();
}

void WorkerPool::drop_ended() {
  std::erase_if(m_idle, [](const auto& worker) {
    return wait_for(worker->process->socket(), POLLIN, Clock::now());
  });
}

} // namespace libcaps
