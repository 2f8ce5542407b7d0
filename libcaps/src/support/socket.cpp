#include "support/socket.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <poll.h>
#include <sys/socket.h>

namespace libcaps {

bool wait_for(int fd, short events, Deadline deadline) {
  pollfd watched{fd, events, 0};
  while (true) {
    const auto left = std::chrono::ceil<Duration>(deadline - Clock::now()).count();
    const int ready = poll(&watched, 1, static_cast<int>(std::clamp<int64_t>(left, 0, INT_MAX)));
    if (ready >= 0 || errno != EINTR) {
      return ready > 0;
    }
  }
}

Transfer send_all(int socket, std::string_view bytes, Deadline deadline) {
  while (!bytes.empty()) {
    const ssize_t count = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count >= 0) {
      bytes.remove_prefix(static_cast<size_t>(count));
    } else if (errno != EAGAIN && errno != EINTR) {
      return Transfer::closed;
    } else if (!wait_for(socket, POLLOUT, deadline)) {
      return Transfer::timed_out;
    }
  }
  return Transfer::done;
}

Transfer receive_some(int socket, std::string& buffer, Deadline deadline) {
  std::array<char, 16384> block;
  while (wait_for(socket, POLLIN, deadline)) {
    const ssize_t count = recv(socket, block.data(), block.size(), MSG_DONTWAIT);
    if (count > 0) {
      buffer.append(block.data(), static_cast<size_t>(count));
      return Transfer::done;
    }
    if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
      return Transfer::closed;
    }
  }
  return Transfer::timed_out;
}

} // namespace libcaps
