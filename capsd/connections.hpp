// The clients' sockets: framing, order, limits and back pressure. Nothing here blocks.
#pragma once

#include "calls.hpp"
#include "settings.hpp"

namespace capsd {

// They have an epoll set of their own, which is one source to sd-event. That loop polls again after
// each source that it serves, which with a thousand busy clients would take most of the time.
class Connections {
public:
  Connections(Fd listener, Service& service, const Settings& settings);

  // Readable when serve() has work.
  [[nodiscard]] int fd() const { return m_epoll.get(); }
  void serve();

  void send_heartbeats();

  // Gives the time at which the next will be idle.
  Deadline close_idle();

  // Takes no new connection and no more input. What has arrived is still answered.
  void begin_stop();

  Calls& calls() { return m_calls; }

private:
  struct Connection {
    Fd socket;
    uid_t user = 0;
    std::string input;
    size_t taken = 0;    // of the input, by calls that have started
    size_t searched = 0; // of the input, for a NUL
    std::deque<Calls::SharedReply> output;
    size_t sent = 0;                      // of the first reply
    std::shared_ptr<Calls::Pending> call; // that it waits for
    size_t charged = 0;                   // to its user
    bool has_ended = false;
    uint32_t watched = 0; // 0 until it is in the epoll set
    Deadline last_active;
  };

  struct User {
    size_t connections = 0;
    size_t bytes = 0;
  };

  void watch(int fd, uint64_t id, int operation, uint32_t events) const;
  void accept_clients();
  void deliver_finished();
  void advance(uint64_t id, bool reads);
  static void receive(Connection& connection);
  bool start_next_call(uint64_t id, Connection& connection);
  static bool flush(Connection& connection);
  bool charge(Connection& connection);
  void close(uint64_t id);

  Fd m_listener;
  Fd m_epoll;
  Service& m_service;
  const Settings& m_settings;
  Calls m_calls;
  std::unordered_map<uint64_t, Connection> m_connections;
  std::unordered_map<uid_t, User> m_users;
  uint64_t m_next_id;
};

} // namespace capsd
