#include "calls.hpp"

#include <sys/eventfd.h>

namespace capsd {
namespace {

constexpr size_t k_kept_reply_bytes = size_t{4} << 20;
constexpr size_t k_reply_overhead = 200;
constexpr size_t k_largest_quick_request = 65536; // parsing more would hold up the quick lane
constexpr int k_most_tries = 3;

} // namespace

Calls::Calls(Service& service)
    : m_service(service), m_finished_signal(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

Calls::~Calls() {
  m_quick.stop(); // it posts to the other
  m_slow.stop();
}

void Calls::Pending::abandon(uint64_t caller) {
  std::erase(callers, caller);
  is_abandoned = callers.empty();
}

Calls::SharedReply Calls::known_reply(std::string_view request) {
  if (const auto kept = m_replies.find(request); kept != m_replies.end()) {
    if (kept->second->still_holds()) {
      ++m_service.repeated_replies;
      return kept->second;
    }
    forget_replies();
  }
  return nullptr;
}

std::shared_ptr<Calls::Pending> Calls::start(std::string_view request, uint64_t caller) {
  auto under_way = m_pending.find(request);
  if (under_way == m_pending.end()) {
    const auto pending = std::make_shared<Pending>();
    pending->request = request;
    under_way = m_pending.emplace(pending->request, pending).first;
    post(pending, request.size() <= k_largest_quick_request ? m_quick : m_slow);
  } else {
    ++m_service.repeated_replies;
  }
  under_way->second->callers.push_back(caller);
  under_way->second->is_abandoned = false;
  return under_way->second;
}

void Calls::post(const std::shared_ptr<Pending>& pending, Lane& lane) {
  lane.post([this, pending, may_wait = &lane == &m_slow] {
    try {
      pending->reply = nullptr;
      if (!pending->is_abandoned) {
        auto reply = m_service.answer(pending->request, may_wait, pending->wants_heartbeat);
        if (!reply) {
          post(pending, m_slow);
          return;
        }
        pending->reply = std::make_shared<const Reply>(std::move(*reply));
      }
    } catch (const std::bad_alloc&) {
      pending->reply = std::make_shared<const Reply>(refusal("the daemon ran out of memory"));
    }
    const std::lock_guard lock(m_mutex);
    m_finished.push_back(pending);
    eventfd_write(m_finished_signal.get(), 1);
  });
}

std::vector<std::shared_ptr<Calls::Pending>> Calls::take_finished() {
  std::unique_lock lock(m_mutex);
  eventfd_t count = 0;
  eventfd_read(m_finished_signal.get(), &count);
  auto finished = std::exchange(m_finished, {});
  lock.unlock();
  std::erase_if(finished, [this](const std::shared_ptr<Pending>& pending) {
    // A caller may have joined after it was dropped, or after the toolchain was replaced.
    const Reply* reply = pending->reply.get();
    const bool goes_again =
        reply == nullptr || ((reply->met_upgrade || (reply->depends_on && !reply->still_holds())) &&
                             ++pending->tries < k_most_tries);
    if (goes_again && !pending->callers.empty()) {
      post(pending, m_slow);
      return true;
    }
    keep(*pending);
    m_pending.erase(pending->request);
    return false;
  });
  return finished;
}

void Calls::keep(const Pending& pending) {
  if (!pending.reply || !pending.reply->depends_on) {
    return;
  }
  const size_t bytes = pending.request.size() + pending.reply->text.size() + k_reply_overhead;
  if (bytes > k_kept_reply_bytes / 8) {
    return;
  }
  if (m_reply_bytes + bytes > k_kept_reply_bytes) {
    forget_replies();
  }
  m_replies.emplace(pending.request, pending.reply);
  m_reply_bytes += bytes;
}

std::vector<uint64_t> Calls::callers_awaiting_heartbeat() const {
  std::vector<uint64_t> callers;
  for (const auto& [request, pending] : m_pending) {
    if (pending->wants_heartbeat) {
      callers.insert(callers.end(), pending->callers.begin(), pending->callers.end());
    }
  }
  return callers;
}

void Calls::forget_replies() {
  m_replies.clear();
  m_reply_bytes = 0;
}

// Twice as many threads, since some wait for another's answer or for a driver and hold no worker.
void Calls::set_workers(size_t count) { m_slow.set_most_threads(2 * count); }

} // namespace capsd
