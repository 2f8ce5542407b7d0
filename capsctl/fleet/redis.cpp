#include "fleet/redis.hpp"

#include "support/file.hpp"

#include <csignal>
#include <hiredis.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

namespace capsctl {
namespace {

using namespace libcaps;

constexpr timeval k_redis_timeout{5, 0};

std::string option_or_variable(const Arguments& options, const char* name, const char* variable) {
  return options.has(name) ? options.text(name) : environment(variable);
}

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

std::string password_for(const Arguments& options) {
  std::string path = option_or_variable(options, "passwordFile", "CAPS_REDIS_PASSWORD_FILE");
  const std::string credential = environment("CREDENTIALS_DIRECTORY") + "/redis-password";
  if (path.empty() && credential != "/redis-password" && access(credential.c_str(), F_OK) == 0) {
    path = credential;
  }
  const std::string text = path.empty() ? "" : read_input(path);
  const auto lines = split(without_byte_order_mark(text), "\r\n");
  return lines.empty() ? "" : std::string(lines[0]);
}

Json json_of(const redisReply& reply) {
  if (reply.type == REDIS_REPLY_ARRAY) {
    Json items = Json::array();
    for (const redisReply* item : std::span(reply.element, reply.elements)) {
      items.push_back(json_of(*item));
    }
    return items;
  }
  if (reply.type == REDIS_REPLY_INTEGER) {
    return reply.integer;
  }
  return reply.str != nullptr ? Json(std::string_view(reply.str, reply.len)) : Json();
}

} // namespace

Redis::Redis(const Arguments& options)
    : m_address(option_or_variable(options, "redis", "CAPS_REDIS")),
      m_connection(connect_to(m_address), redisFree) {
  if (!m_connection || m_connection->err != 0) {
    throw Error(CAPS_SYSTEM_ERROR, "cannot reach Redis at {}: {}", quote(m_address),
                m_connection ? m_connection->errstr : "out of memory");
  }
  (void)signal(SIGPIPE, SIG_IGN); // hiredis uses write()
  redisSetTimeout(m_connection.get(), k_redis_timeout);
  if (const std::string password = password_for(options); !password.empty()) {
    const std::string user = option_or_variable(options, "user", "CAPS_REDIS_USER");
    command(user.empty() ? Strings{"AUTH", password} : Strings{"AUTH", user, password});
  }
}

Json Redis::command(const Strings& words) {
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
  return json_of(*reply);
}

int64_t Redis::now() {
  return static_cast<int64_t>(parse_number(command({"TIME"}).at(0).get<std::string>()).value_or(0));
}

} // namespace capsctl
