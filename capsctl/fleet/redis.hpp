#pragma once

#include "queries/arguments.hpp"

#include <memory>

struct redisContext;

namespace capsctl {

// Every failure is an Error, and no message holds the password.
class Redis {
public:
  // Connects and logs in as the options of `fleet` say.
  explicit Redis(const libcaps::Arguments& options);

  // The reply as a string, a number, an array or null.
  libcaps::Json command(const libcaps::Strings& words);

  // The server's clock, in Unix seconds, so that no host's own matters.
  int64_t now();

private:
  std::string m_address;
  std::unique_ptr<redisContext, void (*)(redisContext*)> m_connection;
};

} // namespace capsctl
