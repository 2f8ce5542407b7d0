#include "fleet/redis.hpp"

#include "support/file.hpp"

#include <csignal>
#include <hiredis.h>
#include <unistd.h>

namespace capsctl {
namespace {

constexpr timeval k_redis_timeout{5, 0};

redisContext* connect_to(const std::string& address) {
  if (address.empty()) {
    throw Error(CAPS_BAD_INPUT,
                "no Redis is configured: give --redis HOST:PORT, or set CAPS_REDIS");
  }
  if (address.starts_with('/')) {
    return redisConnectUnixWithTimeout(address.c_str(), k_redis_timeout);
  }
  const size_t colon = address.ends_with(']') ? std::string::npos : address.rfind(':');
  const auto port = colon == std::string::npos ? 6379 : parse_number(address.substr(colon + 1));
  std::string host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  }
  // Not echoed: a URL may hold a password.
  if (host.empty() || host.find_first_of("@/") != std::string::npos || !port || *port > 65535) {
    throw Error(CAPS_BAD_INPUT, "the Redis address must be HOST:PORT or a socket's path; a "
                                "password goes in the file that --password-file names");
  }
  return redisConnectWithTimeout(host.c_str(), static_cast<int>(*port), k_redis_timeout);
}

std::string password_for(const api::FleetRequest& options) {
  std::string path = options.password_file.value_or(environment("CAPS_REDIS_PASSWORD_FILE"));
  const std::string credential = environment("CREDENTIALS_DIRECTORY") + "/redis-password";
  if (path.empty() && credential != "/redis-password" && access(credential.c_str(), F_OK) == 0) {
    path = credential;
  }
  const std::string text = path.empty() ? "" : read_input(path);
  const auto lines = split(without_byte_order_mark(text), "\r\n");
  return lines.empty() ? "" : std::string(lines[0]);
}

RedisReply copy_of(const redisReply& reply) {
  RedisReply copy{reply.integer};
  if (reply.str != nullptr) {
    copy.text.emplace(reply.str, reply.len);
  }
  for (const redisReply* item : std::span(reply.element, reply.elements)) {
    copy.items.push_back(copy_of(*item));
  }
  return copy;
}

} // namespace

Redis::Redis(const api::FleetRequest& options)
    : m_address(options.redis.value_or(environment("CAPS_REDIS"))),
      m_connection(connect_to(m_address), redisFree) {
  if (!m_connection || m_connection->err != 0) {
    throw Error(CAPS_SYSTEM_ERROR, "cannot reach Redis at {}: {}", quote(m_address),
                m_connection ? m_connection->errstr : "out of memory");
  }
  (void)signal(SIGPIPE, SIG_IGN); // hiredis uses write()
  redisSetTimeout(m_connection.get(), k_redis_timeout);
  if (const std::string password = password_for(options); !password.empty()) {
    const std::string user = options.user.value_or(environment("CAPS_REDIS_USER"));
    command(user.empty() ? Strings{"AUTH", password} : Strings{"AUTH", user, password});
  }
}

RedisReply Redis::command(const Strings& words) {
  std::vector<const char*> starts;
  std::vector<size_t> sizes;
  for (const std::string& word : words) {
    starts.push_back(word.data());
    sizes.push_back(word.size());
  }
  const std::unique_ptr<redisReply, void (*)(void*)> reply(
      static_cast<redisReply*>(redisCommandArgv(m_connection.get(), static_cast<int>(words.size()),
                                                starts.data(), sizes.data())),
      freeReplyObject);
  if (!reply) {
    throw Error(CAPS_SYSTEM_ERROR, "Redis at {} did not answer: {}", quote(m_address),
                errno == EAGAIN ? "timed out" : printable(m_connection->errstr));
  }
  if (reply->type == REDIS_REPLY_ERROR) {
    // A server may echo the arguments of a command that it does not know.
    throw Error(CAPS_SYSTEM_ERROR, "Redis at {} refused {}", quote(m_address),
                words[0] == "AUTH" ? "the password"
                                   : fmt::format("{}: {}", words[0], quote(reply->str)));
  }
  return copy_of(*reply);
}

ByName<std::string> Redis::values_under(std::string_view prefix) {
  ByName<std::string> values; // SCAN may give a key twice
  std::string cursor = "0";
  do {
    const RedisReply page =
        command({"SCAN", cursor, "MATCH", fmt::format("{}*", prefix), "COUNT", "2000"});
    cursor = page.items.at(0).text.value_or("0");
    Strings request{"MGET"};
    for (const RedisReply& key : page.items.at(1).items) {
      request.push_back(key.text.value_or(""));
    }
    RedisReply found = request.size() > 1 ? command(request) : RedisReply();
    for (size_t index = 0; index < found.items.size(); ++index) {
      if (auto& text = found.items[index].text) { // else it expired meanwhile
        values[request.at(index + 1).substr(prefix.size())] = std::move(*text);
      }
    }
  } while (cursor != "0");
  return values;
}

int64_t Redis::now() {
  return static_cast<int64_t>(
      parse_number(command({"TIME"}).items.at(0).text.value_or("")).value_or(0));
}

} // namespace capsctl
