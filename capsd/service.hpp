// Varlink: a request's text in, a reply's text out.
#pragma once

#include "served_toolchains.hpp"

#include <atomic>

namespace capsd {

struct Reply {
  std::string text; // with its NUL; empty for a oneway call
  bool ends_connection = false;
  bool met_upgrade = false; // the toolchain was replaced under it, so another try may succeed

  // Set if the same request gets the same reply for as long as these toolchains are unchanged.
  std::optional<Sessions> depends_on;

  // For a reply that has those. It never waits, and gives nothing where a file could stall.
  [[nodiscard]] std::optional<bool> still_holds() const;
};

// For a message or a connection past a limit.
Reply refusal(const std::string& message);

class Service {
public:
  explicit Service(ServedToolchains& toolchains) : m_toolchains(toolchains) {}

  // Unless it `may_wait`, there is no reply to a request that needs a worker or the driver. Sets
  // `wants_heartbeat` if the caller takes signs of life before the reply.
  std::optional<Reply> answer(std::string_view request, bool may_wait,
                              std::atomic<bool>& wants_heartbeat);

  // What the event loop alone knows, for Status.
  std::atomic<size_t> connections = 0;
  std::atomic<uint64_t> repeated_replies = 0;
  void set_problem(std::string problem);

private:
  class Call;

  ServedToolchains& m_toolchains;
  std::mutex m_problem_mutex;
  std::string m_problem;
};

} // namespace capsd
