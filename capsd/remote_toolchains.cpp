#include "remote_toolchains.hpp"

#include <algorithm>

namespace capsd {
namespace {

Error not_cached() { return {CAPS_NOT_KNOWN, "the answer is in no cache"}; }

} // namespace

std::shared_ptr<Session> RemoteToolchains::open(const std::string& id) {
  return for_new_call(m_opened.emplace_back(id.empty() ? m_served.default_session() : with_id(id)));
}

// Those that are already described come first, so that one that is not delays only its own calls.
std::shared_ptr<Session> RemoteToolchains::with_id(const std::string& id) {
  const auto has_id = [&id](Session& session) {
    const auto description = session.cached_description();
    return description && description->id == id;
  };
  if (auto session = m_served.still_matching(has_id)) {
    return session;
  }
  const Partial<Sessions> served = usable();
  Sessions undescribed;
  for (const auto& session : served.value) {
    if (const auto description = session->cached_description(); !description) {
      undescribed.push_back(session);
    } else if (description->id == id) {
      return session;
    }
  }
  for (const auto& session : undescribed) {
    const Result<Description> description = attempt([&] { return describe(*session); });
    if (description.error() == nullptr && description.value().id == id) {
      return session;
    }
  }
  if (!served.errors.empty()) {
    throw Error(served.errors.front());
  }
  throw Error(CAPS_NO_TOOLCHAIN, "the daemon has no toolchain with the id {}", quote(id));
}

// With an error only for those that have stalled, which may yet come back.
Partial<Sessions> RemoteToolchains::usable() {
  Partial<Sessions> served = m_served.current();
  std::erase_if(served.errors, [](const Error& error) { return error.status() != CAPS_TIMEOUT; });
  if (!served.errors.empty()) {
    ask_to_wait();
  }
  return served;
}

Partial<Sessions> RemoteToolchains::all() {
  m_has_listed_all = true;
  Partial<Sessions> served = usable();
  for (auto& session : served.value) {
    session = for_new_call(session);
  }
  return served;
}

std::shared_ptr<Session> RemoteToolchains::compiler_of(Session& session) {
  return for_new_call(m_opened.emplace_back(session.compiler()));
}

Answers RemoteToolchains::ask(Session& session, std::span<const Question> questions) {
  if (const auto unsafe = std::ranges::find_if_not(questions, &Question::is_safe);
      unsafe != questions.end()) {
    throw Error(CAPS_BAD_INPUT,
                "the daemon assembles only plain instruction lines, and {} is not one; use libcaps "
                "or capsctl for it",
                quote(unsafe->text));
  }
  if (m_may_wait) {
    (void)session.toolchain()
        .files_unchanged(); // throws for a stalled one, before it holds a worker
    return session.ask(questions);
  }
  std::optional<Answers> answers = session.ask_caches(questions);
  m_must_wait = m_must_wait || !answers;
  return answers ? std::move(*answers) : Answers(questions.size(), not_cached());
}

Description RemoteToolchains::describe(Session& session) {
  if (std::optional<Description> cached =
          m_may_wait ? std::nullopt : session.cached_description()) {
    return std::move(*cached);
  }
  if (!ask_to_wait()) {
    throw not_cached();
  }
  return session.description();
}

bool RemoteToolchains::ask_to_wait() {
  m_must_wait = m_must_wait || !m_may_wait;
  return m_may_wait;
}

std::optional<Sessions> RemoteToolchains::used() const {
  const bool holds = !m_has_listed_all && std::ranges::all_of(m_opened, &Session::is_reusable);
  return holds ? std::optional(m_opened) : std::nullopt;
}

} // namespace capsd
