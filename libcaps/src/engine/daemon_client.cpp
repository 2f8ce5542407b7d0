#include "engine/daemon_client.hpp"

#include "catalogue/tables.hpp"
#include "config.hpp"
#include "model/json.hpp"
#include "support/lists.hpp"
#include "support/stall.hpp"

#include <array>
#include <nlohmann/json.hpp>
#include <pwd.h>
#include <unistd.h>

namespace libcaps {
namespace {

using namespace std::chrono_literals;

// A daemon at work sends a sign of life every 100 ms.
constexpr Duration k_longest_silence = 400ms;
constexpr Duration k_longest_wait = 5s;
constexpr Duration k_shunned_for = 10s;
constexpr size_t k_keys_per_call = 2048; // with k_longest_plain_line, well inside the message limit
constexpr size_t k_largest_reply = size_t{64} << 20;

bool is_trusted(uid_t daemon) {
  if (daemon == 0 || daemon == geteuid()) {
    return true;
  }
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> texts{};
  getpwnam_r("capsd", &entry, texts.data(), texts.size(), &found);
  return found != nullptr && entry.pw_uid == daemon;
}

// Nothing if the daemon hung up before its last reply.
std::optional<std::string> exchange(int socket, const std::string& request, Deadline deadline) {
  Transfer state = send_all(socket, request, Clock::now() + k_longest_silence);
  std::string received;
  for (size_t searched = 0; state == Transfer::done && received.size() < k_largest_reply;) {
    const size_t end = received.find('\0', searched);
    if (end == std::string::npos) {
      searched = received.size();
      const Deadline now = Clock::now();
      state = now < deadline ? receive_some(socket, received, now + k_longest_silence)
                             : Transfer::timed_out;
      continue;
    }
    if (!received.starts_with(R"({"continues":true)")) {
      received.resize(end);
      return received;
    }
    received.erase(0, end + 1);
    searched = 0;
  }
  if (state == Transfer::closed) {
    return std::nullopt;
  }
  throw Error(CAPS_TIMEOUT, "it accepted the connection and then stalled");
}

template <typename Reply> Reply parse_reply(std::string_view text) {
  Json reply = parse_json(text, "its reply");
  if (!member(reply, "parameters").is_object() || reply.contains("error")) {
    throw Error(CAPS_SYSTEM_ERROR, "it replied {}", quote(text));
  }
  return from_json<Reply>(std::move(reply["parameters"]));
}

// Of the JSON string that starts the text. A quote is escaped by an odd number of backslashes.
size_t closing_quote(std::string_view text) {
  size_t end = text.find('"', 1);
  while (end != std::string_view::npos && (end - text.find_last_not_of('\\', end - 1)) % 2 == 0) {
    end = text.find('"', end + 1);
  }
  return end;
}

// The JSON library takes longer over a long answer than SQLite does, which would make the daemon
// the slower way. So a list of plain texts is cut up here, and only the rest is left to it.
api::AskResult parse_answers(std::string_view text) {
  constexpr std::string_view start = R"({"parameters":{"answers":[)";
  std::vector<std::optional<std::string>> answers;
  std::string_view rest = text.starts_with(start) ? text.substr(start.size()) : "";
  while (rest.starts_with('"')) {
    const size_t end = closing_quote(rest);
    if (end == std::string_view::npos) {
      break;
    }
    const bool is_plain = !contains(rest.substr(0, end), "\\");
    answers.emplace_back(is_plain
                             ? std::string(rest.substr(1, end - 1))
                             : parse_json(rest.substr(0, end + 1), "its reply").get<std::string>());
    rest.remove_prefix(end + 1);
    if (rest == "]}}") {
      return {std::move(answers)};
    }
    rest.remove_prefix(rest.starts_with(',') ? 1 : rest.size());
  }
  return parse_reply<api::AskResult>(text);
}

} // namespace

DaemonClient::DaemonClient(const std::string& named)
    : m_path(named.empty() ? environment("CAPS_SOCKET") : named), m_was_named(!m_path.empty()) {
  if (!m_was_named) {
    m_path = k_default_socket;
  } else if (lower(m_path) == "none") {
    m_path.clear();
  }
}

Fd DaemonClient::connect_to_daemon() const {
  if (m_path != k_default_socket) { // connecting would wait for ever on a stalled folder
    const FileTimeLimit limit(k_longest_silence);
    file_status(m_path);
  } else if (!m_was_named && access(k_default_socket, F_OK) != 0 && errno == ENOENT) {
    return {}; // most hosts have no daemon, and this is quicker to find than to make a socket
  }
  Fd connection = connect_unix(m_path, k_longest_silence);
  if (!connection) {
    const int error = errno;
    if (error == ENOENT && !m_was_named) {
      return connection;
    }
    throw Error(error == EAGAIN ? CAPS_TIMEOUT : CAPS_SYSTEM_ERROR, "{}",
                error == ECONNREFUSED ? "the socket is stale, with nobody listening"
                                      : errno_text(error));
  }
  if (const uid_t user = peer_user(connection.get()); !m_was_named && !is_trusted(user)) {
    throw Error(CAPS_SYSTEM_ERROR, "it runs as user {}, who is not root, capsd or you", user);
  }
  return connection;
}

// The parameters are made only once there is a connection, since most hosts have no daemon.
template <typename Reply>
std::optional<Reply> DaemonClient::call(std::string_view method,
                                        const std::function<std::string()>& parameters,
                                        Reply (*parse)(std::string_view)) {
  std::unique_lock lock(m_mutex);
  if (m_path.empty() || Clock::now() < m_shunned_until) {
    return std::nullopt;
  }
  Fd connection = std::move(m_idle_connection);
  lock.unlock();
  try {
    const auto request = [&] {
      std::string text = parameters(); // which may be large, and so is not copied
      text.insert(
          0, fmt::format(R"({{"method":"{}.{}","more":true,"parameters":)", k_interface, method));
      text += {'}', '\0'};
      return text;
    };
    const Deadline deadline = Clock::now() + k_longest_wait;
    // The daemon closes a connection that has been idle.
    auto reply = connection ? exchange(connection.get(), request(), deadline) : std::nullopt;
    if (!reply) {
      connection = connect_to_daemon();
      if (!connection) {
        return std::nullopt;
      }
      reply = exchange(connection.get(), request(), deadline);
    }
    if (!reply) {
      throw Error(CAPS_SYSTEM_ERROR, "it hung up");
    }
    Reply result = parse(*reply);
    lock.lock();
    m_idle_connection = std::move(connection);
    m_problem.clear();
    return result;
  } catch (const Error& error) {
    lock.lock();
    m_problem = error.what();
    m_shunned_until = error.status() == CAPS_TIMEOUT ? Clock::now() + k_shunned_for : Deadline();
  }
  return std::nullopt;
}

void DaemonClient::ask(const std::string& fingerprint, std::span<Entry* const> entries) {
  while (!entries.empty()) {
    const auto part = entries.first(std::min(k_keys_per_call, entries.size()));
    entries = entries.subspan(part.size());
    auto reply = call<api::AskResult>(
        "Ask",
        [&] {
          const std::string catalogue(k_catalogue_hash);
          JsonView request{.type = CAPS_OBJECT,
                           .items = {{"catalogue", CAPS_STRING, &catalogue},
                                     {"fingerprint", CAPS_STRING, &fingerprint},
                                     {"questions", CAPS_ARRAY}}};
          request.items.back().items = transformed(part, [](const Entry* entry) {
            return JsonView{.type = CAPS_STRING, .value = &entry->key};
          });
          return dump_json(request);
        },
        parse_answers);
    if (!reply || !reply->answers || reply->answers->size() != part.size()) {
      return;
    }
    for (size_t index = 0; index < part.size(); ++index) {
      part[index]->answer = std::move((*reply->answers)[index]);
    }
  }
}

std::optional<api::DaemonStatusResult> DaemonClient::status() {
  return call<api::DaemonStatusResult>(
      "Status", [] { return std::string("{}"); }, parse_reply<api::DaemonStatusResult>);
}

std::string DaemonClient::problem() {
  const std::lock_guard lock(m_mutex);
  return m_problem.empty() ? ""
                           : fmt::format("the daemon at {} is not used: {}", m_path, m_problem);
}

} // namespace libcaps
