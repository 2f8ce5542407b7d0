// Calls capsd over Varlink. Whatever is wrong with the daemon, a call only comes back empty.
#pragma once

#include "engine/store/store.hpp"
#include "support/file.hpp"
#include "support/socket.hpp"

#include <mutex>

namespace libcaps {

inline constexpr std::string_view k_interface = "io.libcaps.Caps";

// What the daemon takes in one call.
inline constexpr size_t k_largest_message = size_t{4} << 20;
inline constexpr size_t k_most_lines_per_call = 10000;

class DaemonClient {
public:
  // The socket is `named`, else CAPS_SOCKET, else the system's. "none" turns the daemon off.
  explicit DaemonClient(const std::string& named = "");

  // Empty if the daemon is turned off.
  [[nodiscard]] const std::string& socket_path() const { return m_path; }

  // Fills in the answers that the daemon has or can get.
  void ask(const std::string& fingerprint, std::span<Entry* const> entries);

  std::optional<api::DaemonStatusResult> status();

  // Why the last call failed. Empty if it did not, or if no daemon was set up or named.
  std::string problem();

private:
  template <typename Reply>
  std::optional<Reply> call(std::string_view method, const std::function<std::string()>& parameters,
                            Reply (*parse)(std::string_view));
  Fd connect_to_daemon() const;

  std::string m_path;
  bool m_was_named;
  std::mutex m_mutex;
  Fd m_idle_connection;
  Deadline m_shunned_until;
  std::string m_problem;
};

} // namespace libcaps
