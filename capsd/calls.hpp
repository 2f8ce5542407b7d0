// Decides who answers a request: the event loop, if it has the reply from before; else a quick lane
// that never waits for a worker; else a slow lane. Requests that are the same share one answer.
// Only the event loop's thread calls this.
#pragma once

#include "lane.hpp"
#include "service.hpp"

#include <unordered_map>

namespace capsd {

class Calls {
public:
  using SharedReply = std::shared_ptr<const Reply>;

  struct Pending {
    std::string request;
    Lane::Owner owner;
    std::vector<uint64_t> callers;
    std::vector<uint64_t> early_callers; // those who asked before it was last posted
    uint64_t generation = 0;
    std::atomic<bool> wants_heartbeat = false;
    int tries = 0;
    SharedReply reply; // null if it was dropped, with nobody waiting

    // So that a client cannot queue work without end by hanging up.
    void abandon(uint64_t caller);
    std::atomic<bool> is_abandoned = false;
  };

  struct Finished {
    SharedReply reply;
    std::vector<uint64_t> callers;
  };

  explicit Calls(Service& service);
  ~Calls();

  // Null unless it was given before and still holds.
  SharedReply known_reply(std::string_view request);

  std::shared_ptr<Pending> start(std::string_view request, uint64_t caller, uid_t user);

  // Readable when take_finished() has something.
  [[nodiscard]] int finished_fd() const { return m_finished_signal.get(); }
  std::vector<Finished> take_finished();

  [[nodiscard]] std::vector<uint64_t> callers_awaiting_heartbeat() const;
  [[nodiscard]] bool is_idle() const { return m_pending.empty(); }

  // Also forgets the replies that were made under the old settings.
  void configure(size_t workers);

private:
  void post(const std::shared_ptr<Pending>& pending, Lane& lane);
  void restart(const std::shared_ptr<Pending>& pending, Lane& lane);
  Finished finish(const std::shared_ptr<Pending>& pending);
  void keep(const Pending& pending);
  void forget_replies();

  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  Service& m_service;
  std::unordered_map<std::string, SharedReply, TextHash, std::equal_to<>> m_replies;
  size_t m_reply_bytes = 0;
  uint64_t m_generation = 0; // of the settings
  std::unordered_map<std::string_view, std::shared_ptr<Pending>> m_pending;

  std::mutex m_mutex;
  std::vector<std::shared_ptr<Pending>> m_finished;
  Fd m_finished_signal;
  Lane m_quick{2};
  Lane m_slow{1};
};

} // namespace capsd
