#include "fleet/redis.hpp"

#include <algorithm>
#include <set>

namespace capsctl {
namespace {

constexpr int k_most_redirections = 16;
constexpr int64_t k_cluster_slots = 16384;
constexpr int k_time_limits_per_scan = 12; // a scan passes over all the keys of other programs too

const RedisReply& item_of(const RedisReply& reply, size_t index, const RedisConnection& server) {
  if (index >= reply.items.size()) {
    throw Error(CAPS_SYSTEM_ERROR, "Redis at {} sent a reply of the wrong form",
                quote(server.address().text()));
  }
  return reply.items[index];
}

// A node that has no host to give means that of the server which named it.
RedisAddress node_named(std::string_view text, const RedisConnection& server) {
  const RedisAddress& own = server.address();
  const auto address = RedisAddress::parse(text, own.is_socket() ? "localhost" : own.host);
  if (!address) {
    throw Error(CAPS_SYSTEM_ERROR, "Redis at {} names a node {}, which is no address",
                quote(own.text()), quote(text));
  }
  return *address;
}

RedisReply ask_server(RedisConnection& server, const Strings& words) {
  return server.accepted(words, server.exchange(words));
}

} // namespace

Redis::Redis(RedisSettings settings)
    : m_settings(std::move(settings)), m_first(connection_to(m_settings.address)) {}

RedisConnection& Redis::connection_to(const RedisAddress& address) {
  auto known = m_connections.find(address.text());
  if (known == m_connections.end()) {
    const auto connect = [&] { return std::make_shared<RedisConnection>(m_settings, address); };
    known = m_connections.emplace(address.text(), attempt(connect)).first;
  }
  return *known->second.value();
}

// A run sends few commands, so each starts at the first node and no table of slots is kept.
RedisReply Redis::command(const Strings& words) {
  return follow_redirections(&m_first, words, m_first.exchange(words));
}

RedisReply Redis::follow_redirections(RedisConnection* server, const Strings& words,
                                      RedisReply reply) {
  for (int count = 0; reply.is_error && count < k_most_redirections; ++count) {
    const std::string message = reply.text.value_or(""); // such as "MOVED 3999 10.0.0.2:6379"
    const auto parts = split(message, " ");
    if (parts.size() != 3 || (parts[0] != "MOVED" && parts[0] != "ASK")) {
      break;
    }
    server = &connection_to(node_named(parts[2], *server));
    // ASK is for a slot that is on its way, and whose new node must be told that we know.
    reply = parts[0] == "ASK" ? server->exchange(std::vector{Strings{"ASKING"}, words})[1]
                              : server->exchange(words);
  }
  return server->accepted(words, std::move(reply));
}

// Every user may send HELLO. A server too old to know it has no users, and so allows CLUSTER.
bool Redis::is_cluster() {
  const RedisReply hello = m_first.exchange(Strings{"HELLO", "2"});
  if (hello.is_error) {
    const RedisReply slots = m_first.exchange(Strings{"CLUSTER", "SLOTS"});
    return !slots.is_error || !slots.text.value_or("").starts_with("ERR");
  }
  const auto mode = std::ranges::find(hello.items, "mode", &RedisReply::text);
  return hello.items.end() - mode > 1 && mode[1].text == "cluster";
}

std::vector<RedisAddress> Redis::masters(Errors& errors) {
  std::vector<RedisAddress> addresses;
  std::set<std::string> ids;
  int64_t slots = 0;
  // Each item is a first slot, a last slot, and their master's host, port and id.
  const RedisReply ranges = ask_server(m_first, {"CLUSTER", "SLOTS"});
  for (const RedisReply& range : ranges.items) {
    const RedisReply& master = item_of(range, 2, m_first);
    slots += std::clamp<int64_t>(range.items[1].number, 0, k_cluster_slots) -
             std::clamp<int64_t>(range.items[0].number, 0, k_cluster_slots) + 1;
    if (ids.insert(item_of(master, 2, m_first).text.value_or("")).second) {
      addresses.push_back(node_named(
          fmt::format("{}:{}", master.items[0].text.value_or(""), master.items[1].number),
          m_first));
    }
  }
  if (slots < k_cluster_slots) {
    add_error(errors, Error(CAPS_SYSTEM_ERROR,
                            "the Redis cluster has no master for {} slots, so hosts may be missing",
                            k_cluster_slots - slots));
  }
  // A new master holds keys before it owns a slot. Each line is "ID HOST:PORT@BUS FLAGS ...".
  const std::string nodes = ask_server(m_first, {"CLUSTER", "NODES"}).text.value_or("");
  for (const std::string_view line : split_lines(nodes)) {
    const auto fields = split(line, " ");
    if (fields.size() > 2 && (fields[2] == "master" || fields[2] == "myself,master") &&
        !ids.contains(std::string(fields[0]))) {
      addresses.push_back(node_named(fields[1].substr(0, fields[1].find('@')), m_first));
    }
  }
  return addresses;
}

// A cluster refuses one command for keys of different slots, so each key has its own, and those of
// a page are sent together. MGET gives nothing for a key of another type, where GET would fail.
void Redis::scan(RedisConnection& server, std::string_view prefix, ByName<std::string>& values,
                 Errors& errors) {
  const Deadline deadline = Clock::now() + m_settings.time_limit * k_time_limits_per_scan;
  std::string cursor = "0";
  do {
    if (Clock::now() > deadline) {
      throw Error(CAPS_TIMEOUT, "the scan of Redis at {} timed out",
                  quote(server.address().text()));
    }
    const RedisReply page =
        ask_server(server, {"SCAN", cursor, "MATCH", fmt::format("{}*", prefix), "COUNT", "2000"});
    std::vector<Strings> reads;
    for (const RedisReply& item : item_of(page, 1, server).items) {
      const std::string key = item.text.value_or("");
      if (key.starts_with(prefix) && !values.contains(key.substr(prefix.size()))) {
        reads.push_back({"MGET", key});
      }
    }
    cursor = page.items[0].text.value_or("0");
    std::vector<RedisReply> replies = server.exchange(reads);
    for (size_t index = 0; index < reads.size(); ++index) {
      try {
        const RedisReply found =
            follow_redirections(&server, reads[index], std::move(replies[index]));
        if (const auto& text = item_of(found, 0, server).text) { // else it expired meanwhile
          values[reads[index][1].substr(prefix.size())] = *text;
        }
      } catch (const Error& error) {
        add_error(errors, error);
      }
    }
  } while (cursor != "0");
}

ByName<std::string> Redis::values_under(std::string_view prefix, Errors& errors) {
  ByName<std::string> values;
  if (!is_cluster()) {
    scan(m_first, prefix, values, errors);
    return values;
  }
  // A key that moves to a node which has been scanned is missed, and the second pass finds it.
  std::set<std::string> failed;
  for (int pass = 0; pass < 2; ++pass) {
    for (const RedisAddress& master : masters(errors)) {
      try {
        if (!failed.contains(master.text())) {
          scan(connection_to(master), prefix, values, errors);
        }
      } catch (const Error& error) {
        failed.insert(master.text());
        add_error(errors, error);
      }
    }
  }
  return values;
}

int64_t Redis::now() {
  const RedisReply time = command({"TIME"});
  return static_cast<int64_t>(std::min<uint64_t>(
      parse_number(item_of(time, 0, m_first).text.value_or("")).value_or(0), INT64_MAX));
}

} // namespace capsctl
