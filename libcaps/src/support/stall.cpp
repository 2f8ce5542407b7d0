#include "support/stall.hpp"

#include "config.hpp"
#include "support/error.hpp"
#include "support/per_process.hpp"
#include "support/scope_exit.hpp"

#include <algorithm>
#include <charconv>
#include <condition_variable>
#include <csignal>
#include <fcntl.h>
#include <linux/openat2.h>
#include <mutex>
#include <sys/syscall.h>

namespace libcaps {

struct FileThread::State {
  Duration limit;
  std::function<void()> work;
  Descriptors descriptors;
  std::optional<pthread_t> thread; // until it is joined or left behind

  // The mutex of all FileThreads guards these.
  std::string path; // of the step that it is in, if any
  Deadline step_start;
  bool is_abandoned = false;
  bool is_done = false;
  std::exception_ptr error;
};

namespace {

using namespace std::chrono_literals;

// CAPS_TIMEOUT may be set too low for a thread to get its turn on a busy host.
constexpr Duration k_shortest_default_file_limit = 500ms;

// A thread may stay stalled on a mount that has since been replaced, so its path is tried again
// after this time, and then after four times as long.
constexpr Duration k_first_retry_after_stall = 1min;
constexpr size_t k_most_abandoned_threads = 64;
constexpr size_t k_file_thread_stack = size_t{1} << 20; // `ulimit -s` may be gigabytes
constexpr unsigned k_largest_block_major = 511;

struct FileThreads {
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<std::shared_ptr<FileThread::State>> running;
};

FileThreads& file_threads() {
  static auto* const threads = new PerProcess<FileThreads>; // they may outlive our destructors
  return threads->get();
}

thread_local std::optional<Duration> thread_file_limit;
thread_local FileThread::State* own_state = nullptr;

Error stalled(const std::string& path) {
  return {CAPS_TIMEOUT, "{} has stalled: its file system or driver gives no answer",
          quote(absolute_path(path))};
}

void* run_file_thread(void* argument) {
  auto& state = *static_cast<FileThread::State*>(argument);
  // A sanitizer would take equal numbers in two tables for one descriptor.
  if (state.descriptors == FileThread::Descriptors::own && !k_sanitized) {
    close_range(0, ~0U, CLOSE_RANGE_UNSHARE);
  }
  own_state = &state;
  std::exception_ptr error;
  try {
    std::exchange(state.work, nullptr)();
  } catch (...) {
    error = std::current_exception();
  }
  FileThreads& threads = file_threads();
  const std::lock_guard lock(threads.mutex);
  state.error = std::move(error);
  state.is_done = true;
  std::erase_if(threads.running, [argument](const auto& each) { return each.get() == argument; });
  threads.changed.notify_all();
  return nullptr;
}

// The host's signals must not land on a thread that it does not know of.
std::optional<pthread_t> start_file_thread(FileThread::State& state) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, k_file_thread_stack);
  sigset_t all;
  sigfillset(&all);
  pthread_attr_setsigmask_np(&attributes, &all);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run_file_thread, &state);
  pthread_attr_destroy(&attributes);
  return error == 0 ? std::optional(thread) : std::nullopt;
}

// Returns when no other thread is in a step on the path, or it is time to try it again.
void wait_for_turn_on(const std::string& path, FileThreads& threads,
                      std::unique_lock<std::mutex>& lock) {
  while (!own_state->is_abandoned) {
    Duration retry_after = k_first_retry_after_stall / 4;
    std::optional<Deadline> newest;
    for (const auto& other : threads.running) {
      if (other.get() != own_state && other->path == path) {
        retry_after *= 4;
        newest = std::max(newest.value_or(other->step_start), other->step_start);
      }
    }
    if (!newest || Clock::now() > *newest + std::max(retry_after, own_state->limit * 2)) {
      return;
    }
    if (Clock::now() >= *newest + own_state->limit) {
      break;
    }
    threads.changed.wait_until(lock, *newest + own_state->limit);
  }
  throw stalled(path);
}

// RESOLVE_CACHED fails where a look-up would have to ask a file system.
Fd open_from_cache(const std::string& path, uint64_t restrictions) {
  open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_CACHED | restrictions};
  return Fd(static_cast<int>(syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how)));
}

// Network and FUSE file systems have device numbers that no disk has.
bool is_on_disk(const Fd& file) {
  struct statx cached{};
  return statx(file.get(), "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &cached) == 0 &&
         cached.stx_dev_major != 0 && cached.stx_dev_major <= k_largest_block_major;
}

struct stat status_or_none(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? status : decltype(status){};
}

// Looking into these asks no server, and the test below cannot tell that.
bool is_the_kernels(std::string_view path) {
  return std::ranges::any_of(std::array{"/sys/", "/dev/kfd", "/dev/dri", "/proc/self/exe"},
                             [path](const char* start) { return path.starts_with(start); });
}

} // namespace

Duration time_limit() {
  const std::string text = environment("CAPS_TIMEOUT");
  double seconds = 10;
  const char* end = text.data() + text.size();
  if (!text.empty() &&
      (std::from_chars(text.data(), end, seconds).ptr != end || !(seconds > 0 && seconds < 1e6))) {
    throw Error(CAPS_BAD_INPUT, "CAPS_TIMEOUT is {}, not a number of seconds", quote(text));
  }
  return std::chrono::ceil<Duration>(std::chrono::duration<double>(seconds));
}

FileTimeLimit::FileTimeLimit(Duration limit) : m_outer(std::exchange(thread_file_limit, limit)) {}

FileTimeLimit::~FileTimeLimit() { thread_file_limit = m_outer; }

Duration FileTimeLimit::current() {
  const Duration limit = thread_file_limit.value_or(own_state != nullptr ? own_state->limit : 0ms);
  return limit != 0ms ? limit : std::max(time_limit(), k_shortest_default_file_limit);
}

// If the root file system stalls, so does every program.
std::optional<struct stat> local_status(const std::string& path) {
  struct stat status{};
  if (path.empty()) {
    return status;
  }
  if (is_the_kernels(path)) {
    return status_or_none(path);
  }
  if (path.starts_with('/')) {
    const Fd on_root = open_from_cache(path, RESOLVE_NO_XDEV);
    if (on_root ? fstat(on_root.get(), &status) == 0 : errno == ENOENT || errno == ENOTDIR) {
      return status;
    }
  }
  const Fd file = open_from_cache(path, 0);
  const bool is_known = file ? is_on_disk(file) && fstat(file.get(), &status) == 0
                             : errno == ENOENT && path != "." && is_local(folder_of(path));
  return is_known ? std::optional(status) : std::nullopt;
}

bool is_local(const std::string& path) { return local_status(path).has_value(); }

bool may_stall(const std::string& path) { return thread_file_limit && !is_local(path); }

struct stat file_status(const std::string& path) {
  const std::optional<struct stat> local = thread_file_limit ? local_status(path) : std::nullopt;
  return local ? *local : file_call(path, status_or_none);
}

FileThread::FileThread(Duration limit, std::function<void()> work, Descriptors descriptors)
    : m_state(std::make_shared<State>(State{limit, std::move(work), descriptors})) {
  FileThreads& threads = file_threads();
  const std::lock_guard lock(threads.mutex);
  if (std::ranges::count(threads.running, true, &State::is_abandoned) >=
      std::ptrdiff_t{k_most_abandoned_threads}) {
    throw Error(CAPS_TIMEOUT, "{} files have stalled, such as {}, so no more are tried",
                k_most_abandoned_threads, quote(threads.running.front()->path));
  }
  threads.running.reserve(threads.running.size() + 1);
  m_state->thread = start_file_thread(*m_state);
  if (m_state->thread) {
    threads.running.push_back(m_state);
  }
}

FileThread::~FileThread() {
  if (m_state && m_state->thread) {
    const std::lock_guard lock(file_threads().mutex);
    m_state->is_abandoned = true;
    pthread_detach(*m_state->thread);
  }
}

void FileThread::wait() {
  State& state = *m_state;
  if (!state.thread) { // a host that is out of threads still gets its answer
    const auto limit = std::exchange(thread_file_limit, std::nullopt);
    const ScopeExit restore([limit] { thread_file_limit = limit; });
    state.work();
    return;
  }
  FileThreads& threads = file_threads();
  std::unique_lock lock(threads.mutex);
  while (!state.is_done) {
    const Deadline now = Clock::now();
    const Deadline deadline = (state.path.empty() ? now : state.step_start) + state.limit;
    if (now >= deadline) {
      throw stalled(state.path);
    }
    threads.changed.wait_until(lock, deadline);
  }
  lock.unlock();
  pthread_join(*state.thread, nullptr);
  state.thread.reset();
  if (state.error) {
    std::rethrow_exception(state.error);
  }
}

FileStep::FileStep(const std::string& path) {
  if (own_state != nullptr) {
    FileThreads& threads = file_threads();
    std::unique_lock lock(threads.mutex);
    wait_for_turn_on(path, threads, lock);
    m_outer_path = std::exchange(own_state->path, path);
    own_state->step_start = Clock::now();
  }
}

FileStep::~FileStep() {
  if (own_state != nullptr) {
    FileThreads& threads = file_threads();
    const std::lock_guard lock(threads.mutex);
    own_state->path = std::move(m_outer_path);
    own_state->step_start = Clock::now();
    if (threads.running.size() > 1) {
      threads.changed.notify_all();
    }
  }
}

void FileStep::note_progress() {
  if (own_state != nullptr) {
    const std::lock_guard lock(file_threads().mutex);
    own_state->step_start = Clock::now();
  }
}

} // namespace libcaps
