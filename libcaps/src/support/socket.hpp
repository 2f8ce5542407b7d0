// Socket I/O that never raises SIGPIPE and never waits past a deadline.
#pragma once

#include "support/file.hpp"

#include <chrono>
#include <sys/types.h>

namespace libcaps {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;
using Duration = std::chrono::milliseconds;

inline constexpr Deadline k_never = Deadline::max();

enum class Transfer { done, closed, timed_out };

// Each is closed, with errno set, if it fails. `patience` is for a listener whose queue is full.
Fd connect_unix(const std::string& path, Duration patience);
Fd listen_unix(const std::string& path);

// The user at the other end; -1 if the kernel does not say.
uid_t peer_user(int socket);

bool wait_for(int fd, short events, Deadline deadline);
Transfer send_all(int socket, std::string_view bytes, Deadline deadline);

// Appends at least one byte to `buffer`.
Transfer receive_some(int socket, std::string& buffer, Deadline deadline);

} // namespace libcaps
