#include "support/process.hpp"

#include "support/error.hpp"
#include "support/per_process.hpp"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <mutex>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace libcaps {
namespace {

std::vector<char*> c_strings(const Strings& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) {
    pointers.push_back(const_cast<char*>(text.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

// A host may have closed its standard streams; ours must not take their numbers.
Fd above_standard_streams(int fd) { return Fd(fcntl(fd, F_DUPFD_CLOEXEC, Child::k_socket + 1)); }

// Collects those that would not die earlier and now have, and notes one more.
void collect_stuck_children(std::optional<pid_t> another) {
  struct Stuck {
    std::mutex mutex;
    std::vector<pid_t> pids;
  };
  static auto* const all = new PerProcess<Stuck>; // outlives the host's static handles
  Stuck& stuck = all->get();
  const std::lock_guard lock(stuck.mutex);
  std::erase_if(stuck.pids, [](pid_t pid) { return waitpid(pid, nullptr, WNOHANG) != 0; });
  if (another) {
    stuck.pids.push_back(*another);
  }
}

} // namespace

pid_t spawn(const Strings& command, const Strings& environment, const std::array<int, 4>& files,
            bool own_process_group) {
  const std::vector<char*> arguments = c_strings(command);
  const std::vector<char*> variables = c_strings(environment);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  std::array<Fd, 4> copies;
  int number = 0;
  for (const int file : files) {
    if (file < 0) {
      posix_spawn_file_actions_addopen(&actions, number, "/dev/null", O_RDWR, 0);
    } else {
      Fd& copy = copies.at(static_cast<size_t>(number)) = above_standard_streams(file);
      posix_spawn_file_actions_adddup2(&actions, copy.get(), number);
    }
    ++number;
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, number);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                            (own_process_group ? POSIX_SPAWN_SETPGROUP : 0));

  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(), variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw Error(CAPS_SYSTEM_ERROR, "cannot run {}: {}", command[0], errno_text(error));
  }
  return pid;
}

std::string describe_ending(int status) {
  if (!WIFSIGNALED(status)) {
    return fmt::format("exited with status {}", WEXITSTATUS(status));
  }
  const char* name = sigabbrev_np(WTERMSIG(status));
  return WTERMSIG(status) == SIGXFSZ
             ? "passed its limit on output"
             : fmt::format("crashed or was killed (SIG{})", name != nullptr ? name : "RT");
}

size_t usable_processors() {
  cpu_set_t allowed;
  const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  return known ? static_cast<size_t>(CPU_COUNT(&allowed)) : CPU_SETSIZE;
}

Child::Child(const Strings& command, const Strings& environment)
    : m_output(above_standard_streams(memory_file().get())) {
  fcntl(m_output.get(), F_SETFL, O_APPEND); // so that the child can empty it
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error(CAPS_SYSTEM_ERROR, "cannot make a socket: {}", errno_text(errno));
  }
  const Fd theirs(ends[1]);
  m_socket = above_standard_streams(Fd(ends[0]).get());
  m_pid = spawn(command, environment, {-1, m_output.get(), m_output.get(), theirs.get()}, true);
}

void Child::reap() {
  const pid_t pid = std::exchange(m_pid, 0);
  siginfo_t state{};
  // A host that ignores SIGCHLD, or waits for every child, may have freed the number already.
  if (pid == 0 || waitid(P_PID, static_cast<id_t>(pid), &state, WEXITED | WNOHANG | WNOWAIT) != 0) {
    return;
  }
  kill(-pid, SIGKILL);
  // One that is stuck in a driver or a file system does not die, and must not take its caller
  // with it. Its socket closes just before it can be collected.
  const Deadline deadline = Clock::now() + std::chrono::seconds(1);
  wait_for(m_socket.get(), POLLRDHUP, deadline);
  int status = 0;
  pid_t collected = 0;
  for (std::chrono::microseconds pause{20};
       (collected = waitpid(pid, &status, WNOHANG)) == 0 && Clock::now() < deadline;
       pause += pause / 2) {
    std::this_thread::sleep_for(pause);
  }
  if (collected == pid) {
    m_status = status;
  }
  collect_stuck_children(collected == 0 ? std::optional(pid) : std::nullopt);
}

std::string Child::stop() {
  reap();
  std::string ending = m_status ? describe_ending(*m_status) : "crashed or was killed";
  const std::string output = memory_file_content(m_output.get());
  if (const std::string_view words = trim(output); !words.empty()) {
    ending += fmt::format(": {}", quote(words.substr(0, words.find('\n'))));
  }
  return ending;
}

} // namespace libcaps
