#pragma once

#include "support/file.hpp"

namespace capsd {

// The socket that systemd passed, or else one made at a path, open to every user.
class Listener {
public:
  // Throws if another daemon is there, or the path is something else than a socket.
  explicit Listener(const std::string& path);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() { remove(); }

  libcaps::Fd take() { return std::move(m_socket); }
  [[nodiscard]] std::string name() const {
    return m_path.empty() ? "the socket from systemd" : m_path;
  }

  // Removes the path, if this made it.
  void remove();

private:
  libcaps::Fd m_socket;
  std::string m_path;
};

} // namespace capsd
