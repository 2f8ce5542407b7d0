#include "support/socket.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace libcaps {
namespace {

template <typename Action> Fd unix_socket(const std::string& path, Action attach) {
  sockaddr_un address{AF_UNIX, {}};
  if (path.copy(address.sun_path, sizeof address.sun_path - 1) < path.size()) {
    errno = ENAMETOOLONG;
    return {};
  }
  Fd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (fd && attach(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address)) {
    return fd;
  }
  return {}; // a close that succeeds leaves errno alone
}

} // namespace

Fd connect_unix(const std::string& path, Duration patience) {
  return unix_socket(path, [&](int fd, const sockaddr* address, socklen_t size) {
    const timeval limit{patience.count() / 1000, patience.count() % 1000 * 1000};
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    return TEMP_FAILURE_RETRY(connect(fd, address, size)) == 0;
  });
}

Fd listen_unix(const std::string& path) {
  return unix_socket(path, [](int fd, const sockaddr* address, socklen_t size) {
    return bind(fd, address, size) == 0 && listen(fd, SOMAXCONN) == 0;
  });
}

uid_t peer_user(int socket) {
  ucred peer{0, static_cast<uid_t>(-1), 0};
  socklen_t size = sizeof peer;
  getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer.uid;
}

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
