// A connection to one Redis server. libcurl carries the bytes, and hiredis writes and reads them.
#pragma once

#include "fleet/redis_settings.hpp"

#include <array>
#include <memory>

struct redisReader;

namespace capsctl {

struct RedisReply {
  int64_t number = 0;
  std::optional<std::string> text;
  std::vector<RedisReply> items;
  bool is_error = false; // `text` is then the message
};

// Every failure is an Error, and no message holds the user or the password.
class RedisConnection {
public:
  // Connects, logs in and selects the database.
  RedisConnection(const RedisSettings& settings, RedisAddress address);
  RedisConnection(const RedisConnection&) = delete;
  RedisConnection& operator=(const RedisConnection&) = delete;

  [[nodiscard]] const RedisAddress& address() const { return m_address; }

  // Sends all the commands, and then reads a reply for each. Once that has failed, so does every
  // later call, without waiting.
  std::vector<RedisReply> exchange(std::span<const Strings> commands);
  RedisReply exchange(const Strings& command) { return std::move(exchange({&command, 1})[0]); }

  // Returns the reply, or throws if it is an error.
  [[nodiscard]] RedisReply accepted(const Strings& command, RedisReply reply) const;

private:
  // Returns libcurl's code. The server's certificate must be for `certified_host`.
  int connect(const std::string& certified_host);
  void log_in();
  void send(std::string_view bytes);
  RedisReply receive();
  void wait_for_socket(int code, short event, Deadline deadline);
  [[nodiscard]] std::string reason_for(int code) const;
  [[noreturn]] void fail(caps_status status, std::string_view reason);

  const RedisSettings& m_settings;
  RedisAddress m_address;
  std::array<char, 256> m_curl_message{};
  std::unique_ptr<void, void (*)(void*)> m_curl;
  std::unique_ptr<redisReader, void (*)(redisReader*)> m_reader;
  bool m_has_replied = false;
  std::optional<Error> m_failure;
};

} // namespace capsctl
