#include "upkeep.hpp"

#include "log.hpp"
#include "support/stall.hpp"

#include <malloc.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>

namespace capsd {
namespace {

using namespace std::chrono_literals;

constexpr Duration k_pause_after_change = 500ms; // an installer changes many files
constexpr Duration k_pause_after_work = 2s;

constexpr uint32_t k_arrivals = IN_CREATE | IN_MOVED_TO | IN_MASK_ADD;
constexpr uint32_t k_changes =
    k_arrivals | IN_ATTRIB | IN_DELETE | IN_MOVED_FROM | IN_DELETE_SELF | IN_MOVE_SELF;

int milliseconds_until(Deadline deadline) {
  const Duration left = std::chrono::ceil<Duration>(deadline - Clock::now());
  return deadline == k_never ? -1 : static_cast<int>(std::max(left, 0ms).count());
}

} // namespace

Upkeep::Upkeep(ServedToolchains& toolchains)
    : m_toolchains(toolchains), m_changes(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)),
      m_signal(eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK)) {}

void Upkeep::start() {
  m_thread = std::thread([this] { run(); });
}

void Upkeep::stop() {
  m_must_stop = true;
  eventfd_write(m_signal.get(), 1);
  if (m_thread.joinable()) {
    m_thread.join();
  }
}

void Upkeep::note_work() {
  if (!m_has_worked.exchange(true)) {
    eventfd_write(m_signal.get(), 1);
  }
}

void Upkeep::refresh_soon() {
  m_must_refresh = true;
  eventfd_write(m_signal.get(), 1);
}

void Upkeep::run() {
  const FileTimeLimit limit(k_file_limit);
  Deadline refresh_at = k_never;
  Deadline tidy_at = k_never;
  while (!m_must_stop) {
    std::array<pollfd, 2> sources{{{m_changes.get(), POLLIN, 0}, {m_signal.get(), POLLIN, 0}}};
    poll(sources.data(), sources.size(), milliseconds_until(std::min(refresh_at, tidy_at)));
    std::string events;
    read_all(m_changes.get(), events, SIZE_MAX);
    eventfd_t count = 0;
    eventfd_read(m_signal.get(), &count);

    const Deadline now = Clock::now();
    refresh_at = std::min(refresh_at, events.empty() ? k_never : now + k_pause_after_change);
    tidy_at = std::min(tidy_at, m_has_worked ? now + k_pause_after_work : k_never);
    try {
      bool must_refresh = m_must_refresh.exchange(false) || now >= refresh_at;
      if (now >= tidy_at) {
        must_refresh = m_has_worked.exchange(false) || must_refresh;
        tidy_at = k_never;
        tidy_at = tidy();
      }
      if (must_refresh && !m_must_stop) {
        refresh_at = k_never;
        refresh_at = refresh();
      }
    } catch (const std::exception& error) {
      log(Level::error, error.what());
    }
  }
}

// A link is watched, and so is what it leads to. What is missing will appear in a folder above it.
void Upkeep::watch(std::string path) {
  uint32_t events = k_changes;
  mode_t mode = 0;
  while ((mode = file_status(path).st_mode) == 0 && contains(path, "/")) {
    path = folder_of(path);
    events = k_arrivals;
  }
  events |= S_ISREG(mode) ? IN_CLOSE_WRITE : 0;
  const auto add = [changes = m_changes.get(), events](const std::string& watched) {
    inotify_add_watch(changes, watched.c_str(), events | IN_DONT_FOLLOW);
    return inotify_add_watch(changes, watched.c_str(), events);
  };
  file_call(path, add, FileThread::Descriptors::shared);
}

// Gives the time at which it must be done again.
Deadline Upkeep::refresh() {
  for (std::string& path : m_toolchains.refresh()) {
    watch(std::move(path));
  }
  Deadline next = k_never;
  for (const auto& session : m_toolchains.known()) {
    const Deadline lapse = session->toolchain().watched.lapses_at();
    next = std::min(next, lapse > Clock::now() ? lapse : k_never);
  }
  return next;
}

// The same. A worker that has ended is collected when its idle time has passed.
Deadline Upkeep::tidy() {
  Engine& engine = *m_toolchains.engine();
  engine.store()->flush();
  engine.store()->report(false); // for a Status that comes during a large write
  malloc_trim(0);                // one large call must not set the daemon's size for good
  return engine.workers().count() > 0 ? Clock::now() + engine.workers().idle_limit() : k_never;
}

} // namespace capsd
