// Anyone who can write to Redis can write these records, so none is taken to be well formed.
#include "catalogue/products.hpp"
#include "fleet/fleet.hpp"
#include "model/json.hpp"
#include "queries/compare.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace capsctl {
namespace {

constexpr uint32_t k_usual_quiet_after = 3600;
constexpr size_t k_hosts_named_per_error = 5;

// A host must know each of these: a target, or any member of a family.
using WantedTargets = std::vector<std::vector<Target>>;

WantedTargets wanted_targets(const std::optional<std::string>& list) {
  WantedTargets wanted;
  for (const TargetItem& item : list ? parse_target_list(*list) : std::vector<TargetItem>()) {
    if (std::holds_alternative<TargetWord>(item)) {
      throw Error(CAPS_BAD_INPUT, "`all` and `native` differ from host to host; name targets");
    }
    // Hosts publish the targets of `all`, so for any other each host would seem to say no.
    if (const auto* target = std::get_if<Target>(&item);
        target != nullptr &&
        (precedes(target->processor, "gfx800") || target->processor.ends_with("-generic"))) {
      throw Error(CAPS_NOT_KNOWN,
                  "hosts publish no answers for {}, or for any target that is generic or older "
                  "than gfx8",
                  target->processor);
    }
    const auto* family = std::get_if<Family>(&item);
    wanted.push_back(family != nullptr ? family->members : std::vector{std::get<Target>(item)});
  }
  return wanted;
}

class Reporter {
public:
  Reporter(Redis& redis, const api::FleetRequest& request)
      : m_redis(redis), m_request(request), m_targets(wanted_targets(request.target)),
        m_device(lower(request.device)) {
    for (const std::string& name : request.with) {
      m_keys.push_back(&key_named(name));
    }
    if (m_device.starts_with("gfx")) {
      m_device = parse_target(m_device).processor;
    }
    m_product_targets = processors_of_product(m_device);
  }

  Partial<api::FleetResult> run() {
    list_hosts();
    if (m_request.drift) {
      group_hosts();
    }
    for (const auto& [reason, hosts] : m_unanswered) {
      const auto named = std::span(hosts).first(std::min(hosts.size(), k_hosts_named_per_error));
      add_error(m_result.errors,
                Error(CAPS_NOT_KNOWN, "no answer for {}{}: {}", quote(join(named, ", ")),
                      named.size() < hosts.size()
                          ? fmt::format(" and {} more", hosts.size() - named.size())
                          : "",
                      reason));
    }
    return std::move(m_result);
  }

private:
  // A toolchain's answers for the targets asked about, and whether they pass the filters.
  struct StoredAnswers {
    Result<Snapshot> snapshot;
    Result<bool> passes;
  };

  [[nodiscard]] bool reads_answers() const {
    return m_request.drift || !m_targets.empty() || !m_keys.empty();
  }

  void list_hosts() {
    const int64_t now = m_redis.now();
    for (const auto& [name, text] : m_redis.values_under(k_host_prefix)) {
      api::Host host;
      try {
        host = {from_json<api::HostRecord>(parse_json(text, "it"))};
      } catch (const Error&) {
        if (reads_answers()) {
          m_unanswered["the record is damaged"].push_back(name);
        } else {
          m_result.warnings.push_back(fmt::format("the record of {} is damaged", quote(name)));
        }
        continue;
      }
      host.host = name;
      host.age = now - std::clamp<int64_t>(host.published, 0, now);
      host.quiet = host.age > m_request.quiet_after.value_or(k_usual_quiet_after);
      if (has_device(host) && can_build(host)) {
        m_result.value.hosts.push_back(std::move(host));
      }
    }
  }

  [[nodiscard]] bool has_device(const api::Host& host) const {
    return m_device.empty() || std::ranges::any_of(host.devices, [this](const auto& device) {
             // The timer's sandbox learns no names, and a product then stands for its target.
             return device.target == m_device || device.device_id == m_device ||
                    (device.name
                         ? contains(lower(*device.name), m_device)
                         : std::ranges::count(m_product_targets, device.target.value_or("")) > 0);
           });
  }

  bool can_build(const api::Host& host) {
    if (m_targets.empty() && m_keys.empty()) {
      return true;
    }
    const Error* doubt = nullptr;
    for (const api::PublishedToolchain& toolchain : host.toolchains) {
      const Result<bool>& passes = answers_of(toolchain).passes;
      if (passes.error() == nullptr && passes.value()) {
        return true;
      }
      doubt = doubt != nullptr ? doubt : passes.error();
    }
    if (doubt != nullptr) {
      m_unanswered[doubt->what()].push_back(host.host);
    }
    return false;
  }

  const StoredAnswers& answers_of(const api::PublishedToolchain& toolchain) {
    auto known = m_by_digest.find(toolchain.answers);
    if (known == m_by_digest.end()) {
      const Result<Snapshot> snapshot = attempt([&] { return read_answers(toolchain); });
      const Result<bool> passes = attempt([&] { return passes_filters(snapshot.value()); });
      known = m_by_digest.emplace(toolchain.answers, StoredAnswers{snapshot, passes}).first;
    }
    return known->second;
  }

  Snapshot read_answers(const api::PublishedToolchain& toolchain) {
    const auto text =
        m_redis.command({"GET", fmt::format("{}{}", k_answers_prefix, toolchain.answers)}).text;
    if (!text) {
      throw Error(CAPS_NOT_KNOWN,
                  "Redis has evicted the answers; `fleet publish` there puts them back");
    }
    Json entries;
    entries["targets"] = parse_json(*text, "the record of the answers");
    Snapshot snapshot{from_json<api::SnapshotEntries>(std::move(entries))};
    snapshot.toolchain.version = toolchain.version;
    std::erase_if(snapshot.targets, [this](const auto& item) {
      const Target stored = parse_target(item.first);
      return !m_targets.empty() && std::ranges::none_of(m_targets, [&](const auto& members) {
        return std::ranges::count(members, stored.processor, &Target::processor) > 0;
      });
    });
    return snapshot;
  }

  // With targets, all must be there and have the keys. With none, any one target may have them.
  [[nodiscard]] bool passes_filters(const Snapshot& snapshot) const {
    std::optional<Error> doubt;
    size_t having = 0;
    size_t lacking = 0;
    for (const auto& [name, entry] : snapshot.targets) {
      const Target target = parse_target(name);
      const Values values = m_keys.empty() ? Values() : values_in(entry, target);
      const auto has_value = [&](std::initializer_list<Value> wanted) {
        return std::ranges::find_if(m_keys, [&](const Key* key) {
          return std::ranges::count(wanted, values[index_of(*key)]) > 0;
        });
      };
      if (has_value({0, k_absent}) != m_keys.end()) {
        ++lacking;
      } else if (const auto key = has_value({k_unknown}); key != m_keys.end()) {
        doubt.emplace(CAPS_NOT_KNOWN, why_not_known(**key, target));
      } else {
        ++having;
      }
    }
    const bool knows_all = std::ranges::all_of(m_targets, [&](const auto& members) {
      return std::ranges::any_of(members, [&](const Target& member) {
        return snapshot.targets.contains(member.processor);
      });
    });
    const bool is_decided = m_targets.empty() ? having > 0 : lacking > 0 || !knows_all;
    if (doubt && !is_decided) {
      throw Error(*doubt);
    }
    return m_targets.empty() ? having > 0 : !is_decided;
  }

  struct Group {
    const Snapshot* answers;
    Strings hosts;
  };

  // Hosts whose default toolchain is broken have no answers, and make a group of their own.
  std::vector<Group> groups_by_digest() {
    static const Snapshot none;
    std::map<const Snapshot*, Strings> hosts_of;
    for (const api::Host& host : m_result.value.hosts) {
      const auto toolchain =
          std::ranges::find(host.toolchains, host.answers, &api::PublishedToolchain::answers);
      if (toolchain == host.toolchains.end()) {
        hosts_of[&none].push_back(host.host);
      } else if (const Result<Snapshot>& answers = answers_of(*toolchain).snapshot;
                 answers.error() != nullptr) {
        m_unanswered[answers.error()->what()].push_back(host.host);
      } else {
        hosts_of[&answers.value()].push_back(host.host);
      }
    }
    std::vector<Group> groups;
    groups.reserve(hosts_of.size());
    for (auto& [answers, hosts] : hosts_of) {
      groups.push_back({answers, std::move(hosts)});
    }
    return groups;
  }

  static void sort_largest_first(std::vector<Group>& groups) {
    std::ranges::sort(groups, {}, [](const Group& group) {
      return std::tuple(group.answers->targets.empty(), -std::ssize(group.hosts), group.hosts[0]);
    });
  }

  // Digests also differ where only the versions of libcaps do, so groups that agree are joined.
  void group_hosts() {
    std::vector<Group> by_digest = groups_by_digest();
    sort_largest_first(by_digest);
    std::vector<Group> groups;
    for (Group& group : by_digest) {
      const auto same = std::ranges::find_if(groups, [&](const Group& other) {
        return compare(*other.answers, *group.answers).value.same;
      });
      Group& joined = same != groups.end() ? *same : groups.emplace_back(Group{group.answers});
      std::ranges::move(group.hosts, std::back_inserter(joined.hosts));
      std::ranges::sort(joined.hosts);
      // An older record agrees with anything in what it lacks, so the fuller one stands for both.
      if (group.answers->targets.size() > joined.answers->targets.size()) {
        joined.answers = group.answers;
      }
    }
    sort_largest_first(groups);
    auto& listed = m_result.value.groups.emplace();
    for (const Group& group : groups) {
      listed.push_back({group.hosts, compare(*groups[0].answers, *group.answers).value});
    }
    if (m_unanswered.empty() && (groups.empty() || groups[0].answers->targets.empty())) {
      add_error(m_result.errors, Error(CAPS_NOT_KNOWN, "no host has answers to compare"));
    }
    const bool is_whole = m_unanswered.empty() && m_result.errors.empty();
    m_result.value.same.emplace(groups.size() > 1 || is_whole ? std::optional(groups.size() <= 1)
                                                              : std::nullopt);
  }

  Redis& m_redis;
  const api::FleetRequest& m_request;
  WantedTargets m_targets;
  std::string m_device;
  std::vector<std::string_view> m_product_targets;
  std::vector<const Key*> m_keys;
  ByName<StoredAnswers> m_by_digest;
  ByName<Strings> m_unanswered; // hosts, by the reason that nothing can be said of them
  Partial<api::FleetResult> m_result;
};

} // namespace

Partial<api::FleetResult> report_fleet(Redis& redis, const api::FleetRequest& request) {
  return Reporter(redis, request).run();
}

} // namespace capsctl
