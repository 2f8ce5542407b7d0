// Anyone who can write to Redis can write these records, so none is taken to be well formed.
#include "fleet/fleet.hpp"
#include "fleet/redis.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

namespace capsctl {
namespace {

constexpr uint32_t k_usual_quiet_after = 3600;

Json parsed_or_null(const Json& text) {
  try {
    return text.is_string() ? parse_json(text.get_ref<const std::string&>(), "a record") : Json();
  } catch (const Error&) {
    return nullptr;
  }
}

class Reporter {
public:
  Reporter(Redis& redis, const Arguments& arguments)
      : m_redis(redis), m_device(lower(arguments.text("device"))) {
    if (arguments.has("target")) {
      for (const TargetItem& item : parse_target_list(arguments.text("target"))) {
        if (const Family* family = std::get_if<Family>(&item)) {
          for (const Target& member : family->members) {
            m_targets.insert(member.processor);
          }
          continue;
        }
        if (!std::holds_alternative<Target>(item)) {
          throw Error(CAPS_BAD_INPUT, "`all` and `native` differ from host to host; name targets");
        }
        m_targets.insert(std::get<Target>(item).processor);
      }
    }
    for (const std::string& name : arguments.texts("with")) {
      m_keys.push_back(&key_named(name));
    }
    if (m_device.starts_with("gfx")) {
      m_device = parse_target(m_device).processor;
    }
  }

  void list_hosts(int64_t quiet_after, Json& result) {
    const int64_t now = m_redis.now();
    std::map<std::string, Json> hosts; // SCAN may give a key twice
    std::string cursor = "0";
    do {
      const Json page = m_redis.command(
          {"SCAN", cursor, "MATCH", fmt::format("{}*", k_host_prefix), "COUNT", "2000"});
      cursor = page.at(0);
      Strings request = page.at(1);
      request.insert(request.begin(), "MGET");
      size_t index = 0;
      for (const Json& text : request.size() > 1 ? m_redis.command(request) : Json()) {
        const std::string name = request.at(++index).substr(k_host_prefix.size());
        Json host = parsed_or_null(text);
        if (const Json& published = member(host, "published"); !published.is_number_unsigned()) {
          if (!text.is_null()) {
            result["warnings"].push_back(fmt::format("the record of {} is damaged", quote(name)));
          }
        } else if (is_wanted(host)) {
          const int64_t age = now - std::clamp<int64_t>(published.get<int64_t>(), 0, now);
          host["host"] = name;
          host["age"] = age;
          host["quiet"] = age > quiet_after;
          hosts[name] = std::move(host);
        }
      }
    } while (cursor != "0");
    Json& list = result["hosts"] = Json::array();
    for (auto& [name, host] : hosts) {
      list.push_back(std::move(host));
    }
  }

  // By the answers of each host's default toolchain; the largest group is the one compared with.
  void group_hosts(Json& result) {
    std::map<const Json*, Json> members;
    for (const Json& host : result["hosts"]) {
      members[&answers_named(member(host, "answers"))].push_back(host["host"]);
    }
    std::vector<std::pair<const Json*, Json>> groups(members.begin(), members.end());
    std::ranges::sort(groups, [](const auto& a, const auto& b) {
      return std::tuple(a.first->empty(), b.second.size(), a.second[0]) <
             std::tuple(b.first->empty(), a.second.size(), b.second[0]);
    });
    Json& list = result["groups"] = Json::array();
    for (auto& [answers, hosts] : groups) {
      list.push_back({{"hosts", std::move(hosts)},
                      {"differences", compare_targets(*groups[0].first, *answers)}});
    }
    result["same"] = groups.size() <= 1;
  }

private:
  // Of the targets asked about. Equal answers are the same object; missing ones are empty.
  const Json& answers_named(const Json& digest) {
    const std::string name = digest.is_string() ? digest.get<std::string>() : "";
    const auto [known, is_new] = m_by_digest.try_emplace(name);
    if (is_new) {
      Json all =
          parsed_or_null(m_redis.command({"GET", fmt::format("{}{}", k_answers_prefix, name)}));
      Json kept = Json::object();
      for (const auto& [target, entry] : all.items()) {
        if (all.is_object() && (m_targets.empty() || m_targets.contains(target))) {
          kept[target] = std::move(entry);
        }
      }
      known->second = &m_distinct.try_emplace(dump_json(kept), std::move(kept)).first->second;
    }
    return *known->second;
  }

  bool serves(const Json& toolchain) {
    const Json& answers = answers_named(member(toolchain, "answers"));
    const auto has_keys = [this](const Json& entry) {
      return std::ranges::all_of(m_keys, [&](const Key* key) {
        const Json& value = member(member(entry, key->section), key->name);
        return !value.is_null() && value != 0 && value != false;
      });
    };
    return m_targets.empty()
               ? std::ranges::any_of(answers, has_keys)
               : answers.size() == m_targets.size() && std::ranges::all_of(answers, has_keys);
  }

  bool is_wanted(const Json& host) {
    const auto is_that_device = [this](const Json& device) {
      const Json& name = member(device, "name");
      return member(device, "target") == m_device || member(device, "deviceId") == m_device ||
             (name.is_string() && contains(lower(name.get<std::string>()), m_device));
    };
    const auto can_build = [this](const Json& toolchain) { return serves(toolchain); };
    return (m_device.empty() || std::ranges::any_of(member(host, "devices"), is_that_device)) &&
           ((m_targets.empty() && m_keys.empty()) ||
            std::ranges::any_of(member(host, "toolchains"), can_build));
  }

  Redis& m_redis;
  std::string m_device;
  std::set<std::string> m_targets;
  std::vector<const Key*> m_keys;
  std::map<std::string, const Json*> m_by_digest;
  std::map<std::string, Json> m_distinct;
};

} // namespace

Json report_fleet(Redis& redis, const Arguments& arguments) {
  Reporter reporter(redis, arguments);
  Json result;
  reporter.list_hosts(
      arguments.has("quietAfter") ? arguments.number("quietAfter") : k_usual_quiet_after, result);
  if (arguments.flag("drift")) {
    reporter.group_hosts(result);
  }
  return result;
}

} // namespace capsctl
