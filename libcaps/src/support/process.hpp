#pragma once

#include "support/file.hpp"
#include "support/socket.hpp"

#include <array>
#include <sys/types.h>

namespace libcaps {

// Starts a program with these descriptors as its 0, 1, 2 and 3 and no others, and with default
// signals. A descriptor of -1 is the null device.
pid_t spawn(const Strings& command, const Strings& environment, const std::array<int, 4>& files,
            bool own_process_group);

// Words for a wait status, such as "was killed by SIGSEGV".
std::string describe_ending(int status);

// The processors that this process may use.
size_t usable_processors();

// A process of ours, with a socket as its descriptor 3. It is ended with all that it started.
class Child {
public:
  static constexpr int k_socket = 3;

  Child(const Strings& command, const Strings& environment);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { reap(); }

  [[nodiscard]] int socket() const { return m_socket.get(); }

  // Ends it, and says how it ended and what it printed last.
  std::string stop();

private:
  void reap();

  Fd m_socket;
  Fd m_output;
  pid_t m_pid = 0;
  std::optional<int> m_status;
};

} // namespace libcaps
