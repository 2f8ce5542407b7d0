// Round trips to the daemon at CAPS_SOCKET, and to a bare echo of the same bytes.
#include <array>
#include <benchmark/benchmark.h>
#include <cstdlib>
#include <stdexcept>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

using namespace std::string_view_literals;

constexpr auto k_show = R"({"method":"io.libcaps.Caps.Show","parameters":{"targets":["gfx942"]}})"
                        "\0"sv;

int connect_to_daemon() {
  sockaddr_un address{AF_UNIX, {}};
  const char* path = getenv("CAPS_SOCKET");
  std::string_view(path != nullptr ? path : "").copy(address.sun_path, sizeof address.sun_path - 1);
  const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
  if (fd < 0 || connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw std::runtime_error("no daemon");
  }
  return fd;
}

void put(int fd, std::string_view message) {
  if (write(fd, message.data(), message.size()) != std::ssize(message)) {
    throw std::runtime_error("a short write");
  }
}

// Empty at the end of the stream.
std::string_view take(int fd) {
  static std::array<char, 65536> buffer;
  size_t size = 0;
  while (size == 0 || buffer.at(size - 1) != '\0') {
    const ssize_t count = read(fd, &buffer.at(size), buffer.size() - size);
    if (count <= 0) {
      return "";
    }
    size += static_cast<size_t>(count);
  }
  return {buffer.data(), size};
}

void take_answer(int fd) {
  if (!take(fd).starts_with(R"({"parameters")")) {
    throw std::runtime_error("no answer");
  }
}

void round_trips(benchmark::State& state, int fd) {
  while (state.KeepRunning()) {
    put(fd, k_show);
    take_answer(fd);
  }
  close(fd);
}

void daemon_answer(benchmark::State& state) { round_trips(state, connect_to_daemon()); }

void echo(benchmark::State& state) {
  const int daemon = connect_to_daemon();
  put(daemon, k_show);
  const std::string answer(take(daemon));
  close(daemon);
  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
  const bool is_server = fork() == 0;
  close(ends.at(is_server ? 0 : 1));
  if (is_server) {
    while (!take(ends[1]).empty()) {
      put(ends[1], answer);
    }
    _exit(0);
  }
  round_trips(state, ends[0]);
  wait(nullptr);
}

// Every connection always has a call under way.
void connections(benchmark::State& state) {
  const int poller = epoll_create1(0);
  std::vector<int> sockets(static_cast<size_t>(state.range(0)));
  for (int& fd : sockets) {
    fd = connect_to_daemon();
    epoll_event event{EPOLLIN, {.fd = fd}};
    epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event);
    put(fd, k_show);
  }
  epoll_event ready{};
  while (state.KeepRunning() && epoll_wait(poller, &ready, 1, -1) == 1) {
    take_answer(ready.data.fd);
    put(ready.data.fd, k_show);
  }
  for (const int fd : sockets) {
    close(fd);
  }
  close(poller);
}

BENCHMARK(echo)->UseRealTime();
BENCHMARK(daemon_answer)->UseRealTime();
BENCHMARK(connections)->Arg(10)->Arg(1000)->UseRealTime();

} // namespace
