#include "connections.hpp"

#include "log.hpp"

#include <algorithm>
#include <sys/epoll.h>
#include <sys/socket.h>

namespace capsd {
namespace {

constexpr uint64_t k_listener_id = 0;
constexpr uint64_t k_finished_id = 1;
constexpr size_t k_bytes_per_user = size_t{64} << 20; // of requests and replies that wait
constexpr size_t k_read_size = 16384;                 // also bounds one client's turn

void refuse(int socket, const std::string& message) {
  log(Level::debug, message);
  send_all(socket, refusal(message).text, Clock::now());
}

} // namespace

Connections::Connections(Fd listener, Service& service, const Settings& settings)
    : m_listener(std::move(listener)), m_epoll(epoll_create1(EPOLL_CLOEXEC)), m_service(service),
      m_settings(settings), m_calls(service), m_next_id(k_finished_id + 1) {
  watch(m_listener.get(), k_listener_id, EPOLL_CTL_ADD, EPOLLIN);
  watch(m_calls.finished_fd(), k_finished_id, EPOLL_CTL_ADD, EPOLLIN);
}

void Connections::watch(int fd, uint64_t id, int operation, uint32_t events) const {
  epoll_event event{events, {.u64 = id}};
  epoll_ctl(m_epoll.get(), operation, fd, &event);
}

void Connections::serve() {
  std::array<epoll_event, 256> events;
  const int count = epoll_wait(m_epoll.get(), events.data(), events.size(), 0);
  for (const epoll_event& event :
       std::span(events).first(static_cast<size_t>(std::max(count, 0)))) {
    const uint64_t id = event.data.u64;
    if (id == k_listener_id) {
      accept_clients();
    } else if (id == k_finished_id) {
      deliver_finished();
    } else if ((event.events & (EPOLLHUP | EPOLLERR)) != 0 && (event.events & EPOLLIN) == 0) {
      close(id);
    } else {
      advance(id, (event.events & EPOLLIN) != 0);
    }
  }
}

void Connections::accept_clients() {
  Fd socket(accept4(m_listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!socket) {
    if (errno == EMFILE || errno == ENFILE) { // until close_idle(), or the loop would spin
      log(Level::warning, "out of file descriptors; new clients must wait");
      watch(m_listener.get(), k_listener_id, EPOLL_CTL_MOD, 0);
    }
    return;
  }
  const uid_t user = peer_user(socket.get());
  if (m_users[user].connections >= m_settings.connections_per_user) {
    refuse(socket.get(), fmt::format("user {} is past the limit of {} connections", user,
                                     m_settings.connections_per_user));
    return;
  }
  ++m_users[user].connections;
  const uint64_t id = m_next_id++;
  m_connections.emplace(id, Connection{std::move(socket), user});
  m_service.connections = m_connections.size();
  advance(id, true); // its request has usually arrived already
}

void Connections::deliver_finished() {
  for (const auto& [reply, callers] : m_calls.take_finished()) {
    for (const uint64_t id : callers) {
      if (const auto found = m_connections.find(id); found != m_connections.end()) {
        found->second.call.reset();
        found->second.output.push_back(reply);
        advance(id, false);
      }
    }
  }
}

// One call at a time, and none while a reply waits: that keeps the order, and a client that never
// reads holds one reply at most.
void Connections::advance(uint64_t id, bool reads) {
  const auto found = m_connections.find(id);
  if (found == m_connections.end()) {
    return;
  }
  Connection& connection = found->second;
  connection.last_active = Clock::now();
  if (reads) {
    receive(connection);
  }
  bool is_open = flush(connection);
  const auto is_free = [&] { return connection.output.empty() && !connection.call; };
  while (is_open && is_free() && start_next_call(id, connection)) {
    is_open = flush(connection);
  }
  if (!is_open || (is_free() && connection.has_ended) || !charge(connection)) {
    close(id);
    return;
  }
  // While it waits for an answer, only its hanging up matters.
  uint32_t wanted = connection.output.empty() ? EPOLLHUP : EPOLLOUT;
  wanted = is_free() ? EPOLLIN : wanted;
  if (wanted != connection.watched) {
    watch(connection.socket.get(), id, connection.watched == 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD,
          wanted);
    connection.watched = wanted;
  }
}

void Connections::receive(Connection& connection) {
  std::array<char, k_read_size> block;
  const ssize_t count = recv(connection.socket.get(), block.data(), block.size(), 0);
  if (count > 0) {
    connection.input.append(block.data(), static_cast<size_t>(count));
  } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
    connection.has_ended = true;
  }
}

bool Connections::start_next_call(uint64_t id, Connection& connection) {
  std::string& input = connection.input;
  const size_t end = input.find('\0', connection.searched);
  if (std::min(end, input.size()) - connection.taken > k_largest_message) {
    connection.output.push_back(std::make_shared<const Reply>(
        refusal(fmt::format("the message is past the limit of {} bytes", k_largest_message))));
    return true;
  }
  if (end == std::string::npos) {
    input.erase(0, std::exchange(connection.taken, 0));
    connection.searched = input.size();
    if (input.size() < k_read_size && input.capacity() > 4 * k_read_size) {
      input.shrink_to_fit();
    }
    return false;
  }
  const std::string_view request(&input[connection.taken], end - connection.taken);
  connection.taken = connection.searched = end + 1;
  if (Calls::SharedReply reply = m_calls.known_reply(request)) {
    connection.output.push_back(std::move(reply));
  } else {
    connection.call = m_calls.start(request, id, connection.user);
  }
  return true;
}

// False if the connection is at its end.
bool Connections::flush(Connection& connection) {
  while (!connection.output.empty()) {
    const Reply& reply = *connection.output.front();
    const std::string_view rest = std::string_view(reply.text).substr(connection.sent);
    const ssize_t count =
        rest.empty() ? 0 : send(connection.socket.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0) {
      return errno == EAGAIN || errno == EINTR;
    }
    connection.sent += static_cast<size_t>(count);
    if (connection.sent == reply.text.size()) {
      if (reply.ends_connection) {
        return false;
      }
      connection.sent = 0;
      connection.output.pop_front();
    }
  }
  return true;
}

// False if that takes its user past the limit.
bool Connections::charge(Connection& connection) {
  size_t bytes = connection.input.size() + (connection.call ? connection.call->request.size() : 0);
  for (const Calls::SharedReply& reply : connection.output) {
    bytes += reply->text.size();
  }
  if (bytes == connection.charged) {
    return true;
  }
  size_t& total = m_users[connection.user].bytes;
  total += bytes - std::exchange(connection.charged, bytes);
  if (total > k_bytes_per_user && bytes > k_read_size) {
    refuse(connection.socket.get(), fmt::format("user {} is past the limit of {} bytes waiting",
                                                connection.user, k_bytes_per_user));
    return false;
  }
  return true;
}

void Connections::close(uint64_t id) {
  const auto found = m_connections.find(id);
  if (found == m_connections.end()) {
    return;
  }
  const Connection& connection = found->second;
  // Closing alone would leave it in the set while a worker that is starting still shares it.
  if (connection.watched != 0) {
    watch(connection.socket.get(), id, EPOLL_CTL_DEL, 0);
  }
  User& user = m_users[connection.user];
  user.bytes -= connection.charged;
  if (--user.connections == 0) {
    m_users.erase(connection.user);
  }
  if (connection.call) {
    connection.call->abandon(id);
  }
  m_connections.erase(found);
  m_service.connections = m_connections.size();
}

void Connections::send_heartbeats() {
  static const auto heartbeat = std::make_shared<const Reply>(
      Reply{fmt::format("{}{}", R"({"continues":true,"parameters":{}})", '\0')});
  for (const uint64_t id : m_calls.callers_awaiting_heartbeat()) {
    if (const auto found = m_connections.find(id);
        found != m_connections.end() && found->second.output.empty()) {
      found->second.output.push_back(heartbeat);
      advance(id, false);
    }
  }
}

Deadline Connections::close_idle() {
  const Deadline now = Clock::now();
  Deadline next = k_never;
  std::vector<uint64_t> idle;
  for (const auto& [id, connection] : m_connections) {
    const Deadline end =
        (connection.call ? now : connection.last_active) + m_settings.connection_idle;
    if (end <= now) {
      idle.push_back(id);
    } else {
      next = std::min(next, end);
    }
  }
  for (const uint64_t id : idle) {
    close(id);
  }
  watch(m_listener.get(), k_listener_id, EPOLL_CTL_MOD, EPOLLIN);
  return next;
}

void Connections::begin_stop() {
  watch(m_listener.get(), k_listener_id, EPOLL_CTL_DEL, 0);
  m_listener = Fd();
  for (const auto& [id, connection] : m_connections) {
    shutdown(connection.socket.get(), SHUT_RD); // what is queued can still be read
  }
}

} // namespace capsd
