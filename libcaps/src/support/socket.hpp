// Socket I/O that never raises SIGPIPE and never waits past a deadline.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace libcaps {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;
using Duration = std::chrono::milliseconds;

inline constexpr Deadline k_never = Deadline::max();

enum class Transfer { done, closed, timed_out };

bool wait_for(int fd, short events, Deadline deadline);
Transfer send_all(int socket, std::string_view bytes, Deadline deadline);

// Appends at least one byte to `buffer`.
Transfer receive_some(int socket, std::string& buffer, Deadline deadline);

} // namespace libcaps
