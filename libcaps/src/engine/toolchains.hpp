#pragma once

#include "engine/session.hpp"

namespace libcaps {

using Sessions = std::vector<std::shared_ptr<Session>>;

// The toolchains that a caller may use, and how it may ask them. A caller in this process may use
// any on the host; the daemon narrows that for its clients.
class Toolchains {
public:
  explicit Toolchains(std::shared_ptr<Engine> engine) : m_engine(std::move(engine)) {}
  virtual ~Toolchains() = default;

  // The default if `name` is empty. Throws CAPS_NO_TOOLCHAIN.
  virtual std::shared_ptr<Session> open(const std::string& name);

  // With an error for each place that has stalled.
  virtual Partial<Sessions> all();

  // The clang beside a toolchain that is not one itself.
  virtual std::shared_ptr<Session> compiler_of(Session& session) {
    return for_new_call(session.compiler());
  }

  virtual Answers ask(Session& session, std::span<const Question> questions) {
    return session.ask(questions);
  }
  virtual Description describe(Session& session) { return session.description(); }

  // Whether the caller is a client of the daemon.
  [[nodiscard]] virtual bool is_remote() const { return false; }

  // The session itself if its memo can be trusted, else a new one for the same files.
  [[nodiscard]] std::shared_ptr<Session> for_new_call(std::shared_ptr<Session> session) const;

  [[nodiscard]] Engine& engine() const { return *m_engine; }

private:
  std::shared_ptr<Engine> m_engine;
};

} // namespace libcaps
