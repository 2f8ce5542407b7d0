#include "fleet/answers.hpp"

#include "model/json.hpp"
#include "support/lists.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace capsctl {
namespace {

WantedTargets wanted_targets(const std::optional<std::string>& list) {
  WantedTargets wanted;
  for (const TargetItem& item : list ? parse_target_list(*list) : std::vector<TargetItem>()) {
    if (std::holds_alternative<TargetWord>(item)) {
      throw Error(CAPS_BAD_INPUT, "`all` and `native` differ from host to host; name targets");
    }
    // Hosts publish the targets of `all`, so for any other each host would seem to say no.
    if (const auto* target = std::get_if<Target>(&item);
        target != nullptr && !is_among_all(target->processor)) {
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

} // namespace

PublishedAnswers::PublishedAnswers(Redis& redis, const api::FleetRequest& request)
    : m_redis(redis), m_targets(wanted_targets(request.target)),
      m_keys(transformed(request.with, [](const std::string& name) { return &key_named(name); })) {}

bool PublishedAnswers::can_build(const api::Host& host, Unanswered& unanswered) {
  if (!has_filters()) {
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
    unanswered[doubt->what()].push_back(host.host);
  }
  return false;
}

const PublishedAnswers::StoredAnswers&
PublishedAnswers::answers_of(const api::PublishedToolchain& toolchain) {
  auto known = m_by_digest.find(toolchain.answers);
  if (known == m_by_digest.end()) {
    const Result<Snapshot> snapshot = attempt([&] { return read_answers(toolchain); });
    const Result<bool> passes = attempt([&] { return passes_filters(snapshot.value()); });
    known = m_by_digest.emplace(toolchain.answers, StoredAnswers{snapshot, passes}).first;
  }
  return known->second;
}

Snapshot PublishedAnswers::read_answers(const api::PublishedToolchain& toolchain) {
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
bool PublishedAnswers::passes_filters(const Snapshot& snapshot) const {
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
    return std::ranges::any_of(
        members, [&](const Target& member) { return snapshot.targets.contains(member.processor); });
  });
  const bool is_decided = m_targets.empty() ? having > 0 : lacking > 0 || !knows_all;
  if (doubt && !is_decided) {
    throw Error(*doubt);
  }
  return m_targets.empty() ? having > 0 : !is_decided;
}

} // namespace capsctl
