#include "listener.hpp"

#include "support/error.hpp"
#include "support/socket.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

namespace capsd {

using namespace libcaps;

Listener::Listener(const std::string& path) {
  if (sd_listen_fds(1) > 0) {
    m_socket = Fd(SD_LISTEN_FDS_START);
    if (sd_is_socket_unix(m_socket.get(), SOCK_STREAM, 1, nullptr, 0) <= 0) {
      throw Error(CAPS_BAD_INPUT, "the socket that was passed is no listening Unix stream socket");
    }
  } else {
    if (const int error = make_folders(folder_of(path), 0755)) {
      throw Error(CAPS_SYSTEM_ERROR, "cannot make {}: {}; name another place with --socket",
                  folder_of(path), errno_text(error));
    }
    if (struct stat status{}; lstat(path.c_str(), &status) == 0) {
      if (!S_ISSOCK(status.st_mode)) {
        throw Error(CAPS_BAD_INPUT, "{} exists and is not a socket", path);
      }
      if (connect_unix(path, Duration(100)) || errno != ECONNREFUSED) {
        throw Error(CAPS_SYSTEM_ERROR, "another daemon is listening on {}", path);
      }
      unlink(path.c_str());
    }
    const mode_t mask = umask(0111);
    m_socket = listen_unix(path);
    umask(mask);
    if (!m_socket) {
      throw Error(CAPS_SYSTEM_ERROR, "cannot listen on {}: {}", path, errno_text(errno));
    }
    m_path = path;
  }
  fcntl(m_socket.get(), F_SETFL, O_NONBLOCK);
}

void Listener::remove() {
  if (!m_path.empty()) {
    unlink(std::exchange(m_path, "").c_str());
  }
}

} // namespace capsd
