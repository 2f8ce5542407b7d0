#pragma once

#include "api.hpp"

#include <memory>

struct redisContext;

namespace capsctl {

using namespace libcaps;

struct RedisReply {
  int64_t number = 0;
  std::optional<std::string> text;
  std::vector<RedisReply> items;
};

// Every failure is an Error, and no message holds the password.
class Redis {
public:
  // Connects and logs in as the options of `fleet` say.
  explicit Redis(const api::FleetRequest& options);

  RedisReply command(const Strings& words);

  // The value of each key that starts with the prefix, by the rest of the key.
  ByName<std::string> values_under(std::string_view prefix);

  // The server's clock, in Unix seconds, so that no host's own matters.
  int64_t now();

private:
  std::string m_address;
  std::unique_ptr<redisContext, void (*)(redisContext*)> m_connection;
};

} // namespace capsctl
