#include "calls.hpp"

#include "support/lists.hpp"

#include <algorithm>
#include <sys/eventfd.h>

namespace capsd {
namespace {

constexpr size_t k_kept_reply_bytes = size_t{4} << 20;
constexpr size_t k_reply_overhead = 200;
constexpr size_t k_largest_quick_request = 65536; // parsing more would hold up the quick lane
constexpr size_t k_largest_small_request = 4096;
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
    if (kept->second->still_holds() == true) {
      ++m_service.repeated_replies;
      return kept->second;
    }
    forget_replies();
  }
  return nullptr;
}

std::shared_ptr<Calls::Pending> Calls::start(std::string_view request, uint64_t caller,
                                             uid_t user) {
  if (const auto under_way = m_pending.find(request); under_way != m_pending.end()) {
    ++m_service.repeated_replies;
    under_way->second->callers.push_back(caller);
    under_way->second->is_abandoned = false;
    return under_way->second;
  }
  auto pending = std::make_shared<Pending>();
  pending->request = request;
  pending->owner = {user, request.size() > k_largest_small_request};
  pending->callers = {caller};
  m_pending.emplace(pending->request, pending);
  restart(pending, request.size() <= k_largest_quick_request ? m_quick : m_slow);
  return pending;
}

void Calls::restart(const std::shared_ptr<Pending>& pending, Lane& lane) {
  pending->early_callers = pending->callers;
  pending->generation = m_generation;
  post(pending, lane);
}

void Calls::post(const std::shared_ptr<Pending>& pending, Lane& lane) {
  lane.post(pending->owner, [this, pending, may_wait = &lane == &m_slow] {
    try {
      WorkerPool::set_user(pending->owner.user);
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

std::vector<Calls::Finished> Calls::take_finished() {
  std::unique_lock lock(m_mutex);
  eventfd_t count = 0;
  eventfd_read(m_finished_signal.get(), &count);
  const auto pendings = std::exchange(m_finished, {});
  lock.unlock();
  std::vector<Finished> finished;
  finished.reserve(pendings.size());
  for (const auto& pending : pendings) {
    finished.push_back(finish(pending));
  }
  return finished;
}

// A caller may have joined after the call was dropped, or after the toolchain was replaced. The
// call goes again for those whom its reply may not serve.
Calls::Finished Calls::finish(const std::shared_ptr<Pending>& pending) {
  Finished finished{pending->reply};
  const Reply* reply = finished.reply.get();
  const bool may_lapse = reply != nullptr && reply->depends_on;
  const std::optional<bool> holds = may_lapse ? reply->still_holds() : true;
  const bool is_of_no_use = reply == nullptr || ((reply->met_upgrade || holds == false) &&
                                                 ++pending->tries < k_most_tries);
  if (!is_of_no_use) {
    const bool serves_all = holds.has_value() && pending->generation == m_generation;
    std::ranges::sort(pending->early_callers);
    std::erase_if(pending->callers, [&](uint64_t caller) {
      const bool is_served =
          serves_all || std::ranges::binary_search(pending->early_callers, caller);
      if (is_served) {
        finished.callers.push_back(caller);
      }
      return is_served;
    });
    if (may_lapse && holds == true && serves_all) {
      keep(*pending);
    }
  }
  if (pending->callers.empty()) {
    m_pending.erase(pending->request);
  } else {
    restart(pending, is_of_no_use || pending->owner.is_large ? m_slow : m_quick);
  }
  return finished;
}

void Calls::keep(const Pending& pending) {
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
      append(callers, pending->callers);
    }
  }
  return callers;
}

void Calls::forget_replies() {
  m_replies.clear();
  m_reply_bytes = 0;
}

// Twice as many threads, since some wait for another's answer or for a driver and hold no worker.
void Calls::configure(size_t workers) {
  m_slow.set_usual_threads(2 * workers);
  ++m_generation;
  forget_replies();
}

} // namespace capsd
