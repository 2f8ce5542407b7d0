#include "served_toolchains.hpp"

#include "log.hpp"
#include "support/stall.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/discovery.hpp"

#include <algorithm>

namespace capsd {
namespace {

const std::string& fingerprint_of(const std::shared_ptr<Session>& session) {
  return session->toolchain().fingerprint;
}

std::shared_ptr<Session> find_fingerprint(const Sessions& sessions, std::string_view fingerprint) {
  const auto found = std::ranges::find(sessions, fingerprint, fingerprint_of);
  return found == sessions.end() ? nullptr : *found;
}

} // namespace

void ServedToolchains::serve(const Strings& names) {
  const std::lock_guard lock(m_mutex);
  if (discovers(m_served) && names.empty()) {
    return;
  }
  List listed;
  for (const std::string& name : names.empty() ? Strings{""} : names) {
    const auto old = std::ranges::find(m_served, name, &Served::name);
    listed.push_back(std::make_shared<Served>(
        Served{name, false, old == m_served.end() ? nullptr : (*old)->session}));
  }
  m_served = std::move(listed);
}

bool ServedToolchains::discovers(const List& served) {
  return !served.empty() && served.front()->name.empty();
}

ServedToolchains::List ServedToolchains::list() {
  const std::lock_guard lock(m_mutex);
  return m_served;
}

std::shared_ptr<Session> ServedToolchains::session_of(const Served& served) {
  const std::lock_guard lock(m_mutex);
  return served.session;
}

Sessions ServedToolchains::known() {
  const std::lock_guard lock(m_mutex);
  Sessions sessions;
  for (const auto& served : m_served) {
    if (served->session) {
      sessions.push_back(served->session);
    }
  }
  return sessions;
}

std::shared_ptr<Session> ServedToolchains::checked(Served& served) {
  std::shared_ptr<Session> session = session_of(served);
  try {
    if (!session || !session->toolchain().watched.unchanged()) {
      session = replace(served, session);
    }
    const std::lock_guard lock(m_mutex);
    served.complaint.clear();
    return session;
  } catch (const Error& error) {
    const bool has_stalled = error.status() == CAPS_TIMEOUT;
    std::unique_lock lock(m_mutex);
    if (!has_stalled && served.session == session) {
      served.session = nullptr;
    }
    const bool is_certain = !has_stalled || FileTimeLimit::current() == k_file_limit;
    if (is_certain && std::exchange(served.complaint, error.what()) != error.what()) {
      lock.unlock();
      log(served.is_discovered && !has_stalled ? Level::info : Level::error, error.what());
    }
    throw;
  }
}

std::shared_ptr<Session> ServedToolchains::replace(Served& served,
                                                   const std::shared_ptr<Session>& old) {
  std::shared_ptr<Session> found = Toolchains(m_engine).open(served.name);
  const auto is_same = [&found](const std::shared_ptr<Session>& other) {
    return other && fingerprint_of(other) == fingerprint_of(found) &&
           other->toolchain().is_cacheable == found->toolchain().is_cacheable;
  };
  std::unique_lock lock(m_mutex);
  if (served.session != old && is_same(served.session)) {
    return served.session; // another thread was quicker
  }
  const bool is_new = std::ranges::none_of(m_served, is_same, &Served::session);
  served.session = found;
  lock.unlock();
  if (is_new) {
    log(Level::info, "serving " + found->toolchain().path);
    m_on_new(found);
  }
  return found;
}

Partial<Sessions> ServedToolchains::current() {
  Partial<Sessions> sessions;
  for (const auto& served : list()) {
    const auto session = attempt([&] { return checked(*served); });
    if (const Error* error = session.error()) {
      if (!served->is_discovered || error->status() == CAPS_TIMEOUT) {
        add_error(sessions.errors, *error);
      }
    } else if (!find_fingerprint(sessions.value, fingerprint_of(session.value()))) {
      sessions.value.push_back(session.value());
    }
  }
  return sessions;
}

// Adds those that are new, and drops those that have gone.
Strings ServedToolchains::discover() {
  const InstalledToolchains installed = installed_toolchains();
  const Sessions sessions = known();
  const std::lock_guard lock(m_mutex);
  std::erase_if(m_served, [&](const auto& served) {
    return served->is_discovered && installed.stalls.empty() &&
           std::ranges::count(installed.toolchains, served->name, &Toolchain::path) == 0;
  });
  for (const Toolchain& toolchain : installed.toolchains) {
    if (discovers(m_served) && !find_fingerprint(sessions, toolchain.fingerprint) &&
        std::ranges::count(m_served, toolchain.path, &Served::name) == 0) {
      m_served.push_back(std::make_shared<Served>(Served{toolchain.path, true}));
    }
  }
  return installed.watched.paths();
}

Strings ServedToolchains::refresh() {
  Sessions sessions = current().value;
  Strings paths;
  if (discovers(list())) {
    paths = discover(); // which tells new from known by the fingerprints just checked
    sessions = current().value;
  }
  for (const auto& session : sessions) {
    std::ranges::move(session->toolchain().watched.paths(), std::back_inserter(paths));
  }
  for (const auto& served : list()) {
    if (!session_of(*served) && served->name.starts_with('/') && is_local(served->name)) {
      paths.push_back(served->name);
    }
  }
  return paths;
}

std::shared_ptr<Session> ServedToolchains::default_session() { return checked(*list().front()); }

std::shared_ptr<Session>
ServedToolchains::still_matching(const std::function<bool(Session&)>& matches) {
  for (const auto& served : list()) {
    if (const auto session = session_of(*served); session && matches(*session)) {
      const auto now = attempt([&] { return checked(*served); });
      if (now.error() != nullptr ? now.error()->status() == CAPS_TIMEOUT : now.value() == session) {
        return now.value();
      }
    }
  }
  return nullptr;
}

std::shared_ptr<Session> ServedToolchains::with_fingerprint(std::string_view fingerprint) {
  if (auto session = find_fingerprint(known(), fingerprint);
      session && session->toolchain().is_cacheable) {
    return session;
  }
  // The client answers by itself if it must, and so should not wait for another's toolchain.
  const FileTimeLimit limit(k_quick_file_limit);
  const Sessions sessions = current().value;
  if (auto session = find_fingerprint(sessions, fingerprint)) {
    return session;
  }
  Sessions compilers;
  for (const auto& session : sessions) {
    if (!is_own_compiler(session->toolchain())) {
      (void)attempt([&] { return compilers.emplace_back(session->compiler()); });
    }
  }
  return find_fingerprint(compilers, fingerprint);
}

} // namespace capsd
