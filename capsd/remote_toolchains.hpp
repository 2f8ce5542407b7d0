#pragma once

#include "served_toolchains.hpp"

namespace capsd {

// The daemon's toolchains as one call of a client may use them: by id, and for plain lines only.
class RemoteToolchains final : public Toolchains {
public:
  // Unless the call `may_wait`, it gets answers from the caches alone.
  RemoteToolchains(ServedToolchains& served, bool may_wait)
      : Toolchains(served.engine()), m_served(served), m_may_wait(may_wait) {}

  std::shared_ptr<Session> open(const std::string& id) override;
  Partial<Sessions> all() override;
  std::shared_ptr<Session> compiler_of(Session& session) override;
  Answers ask(Session& session, std::span<const Question> questions) override;
  Description describe(Session& session) override;
  [[nodiscard]] bool is_remote() const override { return true; }

  // Whether the call may wait. If not, it is marked as one that must.
  bool ask_to_wait();

  // If so, whatever the call gave is incomplete, and it has to run again where it may wait.
  [[nodiscard]] bool must_wait() const { return m_must_wait; }

  // The call's reply holds for as long as these are unchanged. Nothing if it may change anyway.
  [[nodiscard]] std::optional<Sessions> used() const;

private:
  std::shared_ptr<Session> with_id(const std::string& id);
  Partial<Sessions> usable();

  ServedToolchains& m_served;
  bool m_may_wait;
  bool m_must_wait = false;
  bool m_has_listed_all = false;
  Sessions m_opened;
};

} // namespace capsd
