#include "engine/workers/pool.hpp"

#include "engine/workers/launch.hpp"
#include "support/scope_exit.hpp"

#include <algorithm>
#include <poll.h>

namespace libcaps {
namespace {

thread_local uid_t thread_user = 0;

// A run of libLLVM frees thousands of small blocks, of which malloc keeps only seven of each size
// at hand. clang and comgr are left with that default: with more, comgr 6.3 crashes as it prints a
// diagnostic.
Strings variables_for(const Toolchain& toolchain) {
  Strings variables = toolchain.variables;
  if (toolchain.backend == Backend::llvm_library) {
    variables.emplace_back("GLIBC_TUNABLES=glibc.malloc.tcache_count=256");
  }
  return variables;
}

} // namespace

void WorkerPool::set_user(uid_t user) { thread_user = user; }

bool WorkerPool::has_room_for(const Claim& claim) const {
  const auto is_alike = [&](const Claim& other) {
    return other.is_long == claim.is_long &&
           (claim.is_long || *other.fingerprint == *claim.fingerprint);
  };
  const auto alike = static_cast<size_t>(std::ranges::count_if(m_busy, is_alike));
  return m_busy.size() < m_most && (alike == 0 || alike + 1 < m_most);
}

const WorkerPool::Claim* WorkerPool::next_in_turn() const {
  const auto rank = [this](const Claim& claim) {
    return std::pair(std::ranges::count(m_busy, claim.user, &Claim::user), claim.is_long);
  };
  const Claim* next = nullptr;
  for (const Claim& claim : m_waiting) {
    if (has_room_for(claim) && (next == nullptr || rank(claim) < rank(*next))) {
      next = &claim;
    }
  }
  return next;
}

std::unique_ptr<Worker> WorkerPool::take(const Toolchain& toolchain, bool is_long) {
  std::unique_lock lock(m_mutex);
  const auto claim = m_waiting.insert(
      m_waiting.end(), {pthread_self(), thread_user, &toolchain.fingerprint, is_long});
  m_changed.wait(lock, [&] { return next_in_turn() == &*claim; });
  std::list<Claim> own;
  own.splice(own.end(), m_waiting, claim);
  const ScopeExit pass_turn([this] { m_changed.notify_all(); });
  std::unique_ptr<Worker> worker = find_or_start(toolchain);
  m_busy.splice(m_busy.end(), own);
  return worker;
}

std::unique_ptr<Worker> WorkerPool::find_or_start(const Toolchain& toolchain) {
  drop_ended();
  const auto warm = std::find_if(m_idle.rbegin(), m_idle.rend(), [&](const auto& worker) {
    return worker->fingerprint == toolchain.fingerprint;
  });
  if (warm != m_idle.rend()) {
    std::unique_ptr<Worker> worker = std::move(*warm);
    m_idle.erase(warm.base() - 1);
    return worker;
  }
  while (m_busy.size() + m_idle.size() >= m_most) {
    m_idle.erase(m_idle.begin());
  }
  return std::make_unique<Worker>(Worker{
      toolchain.fingerprint, launch_worker({"assemble", toolchain.path, toolchain.fingerprint,
                                            std::to_string(m_idle_limit.count())},
                                           variables_for(toolchain))});
}

void WorkerPool::put_back(std::unique_ptr<Worker> worker) {
  const std::lock_guard lock(m_mutex);
  m_busy.remove_if([](const Claim& claim) { return claim.thread == pthread_self(); });
  if (worker) {
    m_idle.push_back(std::move(worker));
  }
  m_changed.notify_all();
}

bool WorkerPool::has_idle(const Toolchain& toolchain) {
  const std::lock_guard lock(m_mutex);
  return std::ranges::count(m_idle, toolchain.fingerprint, &Worker::fingerprint) > 0;
}

size_t WorkerPool::count() {
  const std::lock_guard lock(m_mutex);
  drop_ended();
  return m_busy.size() + m_idle.size();
}

void WorkerPool::set_limits(size_t most, Duration idle_limit) {
  const std::lock_guard lock(m_mutex);
  m_most = most;
  m_idle_limit = idle_limit;
  m_changed.notify_all();
}

Duration WorkerPool::idle_limit() {
  const std::lock_guard lock(m_mutex);
  return m_idle_limit;
}

void WorkerPool::drop_ended() {
  std::erase_if(m_idle, [](const auto& worker) {
    return wait_for(worker->process->socket(), POLLIN, Clock::now());
  });
}

} // namespace libcaps
