// One Redis server or a whole cluster, as one store of keys.
#pragma once

#include "fleet/redis_connection.hpp"

namespace capsctl {

// Every failure is an Error, and no message holds the password.
class Redis {
public:
  // Connects to the server that the settings name. A cluster's other nodes are found through it.
  explicit Redis(RedisSettings settings);

  // A command with at most one key. It is sent on to the node that has the key.
  RedisReply command(const Strings& words);

  // The value of each key that starts with the prefix, by the rest of the key. A node of a cluster
  // that fails costs only its own keys, and adds to `errors`.
  ByName<std::string> values_under(std::string_view prefix, Errors& errors);

  // The server's clock, in Unix seconds, so that no host's own matters.
  int64_t now();

private:
  RedisConnection& connection_to(const RedisAddress& address);
  RedisReply follow_redirections(RedisConnection* server, const Strings& words, RedisReply reply);
  bool is_cluster();
  std::vector<RedisAddress> masters(Errors& errors);
  void scan(RedisConnection& server, std::string_view prefix, ByName<std::string>& values,
            Errors& errors);

  RedisSettings m_settings;
  ByName<Result<std::shared_ptr<RedisConnection>>> m_connections; // a failure is not tried again
  RedisConnection& m_first;
};

} // namespace capsctl
