// Which Redis to use and how to log in, from the options, the variables and systemd's credentials.
#pragma once

#include "api.hpp"
#include "support/socket.hpp"

namespace capsctl {

using namespace libcaps;

struct RedisAddress {
  std::string host; // a name, an IP address without brackets, or a socket's path
  uint16_t port = 0;

  // From HOST, HOST:PORT or [IPV6]:PORT. An empty host becomes `usual_host`.
  static std::optional<RedisAddress> parse(std::string_view text, std::string_view usual_host = "");

  [[nodiscard]] bool is_socket() const { return host.starts_with('/'); }
  [[nodiscard]] std::string text() const;
};

struct RedisSettings {
  RedisAddress address;
  std::string user;
  std::string password;
  uint64_t database = 0;
  bool uses_tls = false;

  // The content of the PEM files; each is empty if there is none.
  std::string authorities;
  std::string certificate;
  std::string key;

  Duration time_limit{}; // for making a connection, and for each reply
};

// Throws CAPS_BAD_INPUT. No message holds any part of a URL.
RedisSettings redis_settings(const api::FleetRequest& options);

// Replaces each URL that may hold a password with "redis://***", before any word is parsed. Wrong
// usage may take a URL for a command, a file or a host, and would then print or publish it. Only
// redis_settings() gets the URL back.
void hide_urls(Strings& words);

} // namespace capsctl
