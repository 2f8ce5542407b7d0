#include "served_toolchains.hpp"

#include "log.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/discovery.hpp"

#include <algorithm>

namespace capsd {
namespace {

bool is_unchanged(const std::shared_ptr<Session>& session) {
  return session->toolchain().watched.unchanged();
}

const std::string& fingerprint_of(const std::shared_ptr<Session>& session) {
  return session->toolchain().fingerprint;
}

} // namespace

void ServedToolchains::serve(Strings names) {
  const std::lock_guard lock(m_mutex);
  m_names = std::move(names);
  look_again();
}

void ServedToolchains::refresh() {
  const std::lock_guard lock(m_mutex);
  look_again();
}

void ServedToolchains::look_again() {
  std::vector<Toolchain> found;
  Strings complaints;
  m_default_error.reset();
  for (const std::string& name : m_names.empty() ? Strings{""} : m_names) {
    try {
      found.push_back(Toolchains(m_engine).open(name)->toolchain());
    } catch (const Error& error) {
      if (found.empty() && complaints.empty()) {
        m_default_error = error;
      }
      if (std::ranges::count(m_complaints, complaints.emplace_back(error.what())) == 0) {
        log(Level::error, error.what());
      }
    }
  }
  m_complaints = std::move(complaints);
  if (m_names.empty()) {
    std::ranges::move(installed_toolchains(), std::back_inserter(found));
  }
  Sessions sessions;
  for (Toolchain& toolchain : found) {
    if (std::ranges::count(sessions, toolchain.fingerprint, fingerprint_of) > 0) {
      continue;
    }
    const auto old = std::ranges::find(m_sessions, toolchain.fingerprint, fingerprint_of);
    if (old != m_sessions.end() && is_unchanged(*old) &&
        (*old)->toolchain().path == toolchain.path &&
        (old == m_sessions.begin()) == sessions.empty()) {
      sessions.push_back(*old);
      continue;
    }
    sessions.push_back(std::make_shared<Session>(std::move(toolchain), m_engine));
    if (old == m_sessions.end()) {
      log(Level::info, "serving " + sessions.back()->toolchain().path);
      m_on_new(sessions.back());
    }
  }
  m_sessions = std::move(sessions);
}

ServedToolchains::Sessions ServedToolchains::current() {
  const std::lock_guard lock(m_mutex);
  if (!m_complaints.empty() || !std::ranges::all_of(m_sessions, is_unchanged)) {
    look_again();
  }
  return m_sessions;
}

std::shared_ptr<Session> ServedToolchains::default_session() {
  const std::lock_guard lock(m_mutex);
  if (m_default_error || !is_unchanged(m_sessions.at(0))) {
    look_again();
  }
  if (m_default_error) {
    throw Error(*m_default_error);
  }
  return m_sessions[0];
}

std::shared_ptr<Session> ServedToolchains::with_fingerprint(std::string_view fingerprint) {
  const auto find_in = [&](const Sessions& sessions) {
    const auto found = std::ranges::find(sessions, fingerprint, fingerprint_of);
    return found == sessions.end() ? nullptr : *found;
  };
  std::unique_lock lock(m_mutex);
  if (auto session = find_in(m_sessions)) {
    return session;
  }
  lock.unlock();
  const Sessions sessions = current();
  if (auto session = find_in(sessions)) {
    return session;
  }
  Sessions compilers;
  for (const auto& session : sessions) {
    if (!is_own_compiler(session->toolchain())) {
      (void)attempt([&] { return compilers.emplace_back(session->compiler()); });
    }
  }
  return find_in(compilers);
}

} // namespace capsd
