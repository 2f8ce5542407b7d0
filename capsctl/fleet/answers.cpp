#include "fleet/answers.hpp"

#include "engine/snapshot_provider.hpp"
#include "model/json.hpp"
#include "queries/names.hpp"
#include "queries/targets.hpp"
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
    : m_redis(redis), m_targets(wanted_targets(request.target)), m_with(request.with) {
  for (const std::string& name : m_with) {
    if (looks_like_builtin(name)) {
      refuse_unknown_name(name);
      throw Error(CAPS_NOT_KNOWN, "hosts publish no builtins, which take minutes to try for all "
                                  "targets; ask `capsctl targets --with` on one");
    }
    if (find_key(name) == nullptr && looks_like_mnemonic(name)) {
      m_needs_isa = true;
      m_unconfirmed.insert(name);
    } else if (const Key& key = key_named(name); key.rule == Rule::device) {
      throw Error(CAPS_NOT_KNOWN, why_not_known(key, {"a target"}));
    }
  }
}

void PublishedAnswers::refuse_unknown_names() const {
  std::ranges::for_each(m_unconfirmed, refuse_unknown_name);
}

bool PublishedAnswers::can_build(const api::Host& host, Unanswered& unanswered) {
  if (!has_filters()) {
    return true;
  }
  std::optional<Error> doubt;
  for (const api::PublishedToolchain& toolchain : host.toolchains) {
    const Result<bool> verdict = passes(toolchain);
    if (verdict.error() == nullptr && verdict.value()) {
      return true;
    }
    if (verdict.error() != nullptr && !doubt) {
      doubt = *verdict.error();
    }
  }
  if (doubt) {
    unanswered[doubt->what()].push_back(host.host);
  }
  return false;
}

Result<bool> PublishedAnswers::passes(const api::PublishedToolchain& toolchain) {
  const std::optional<std::string> digest =
      m_needs_isa ? toolchain.answers_with_isa : toolchain.answers;
  if (!digest) {
    return Error(CAPS_NOT_KNOWN, "its instructions are not published; run `fleet publish` there, "
                                 "with libcaps 0.2 or later and without --no-isa");
  }
  auto known = m_verdicts.find(*digest);
  if (known == m_verdicts.end()) {
    const Result<Snapshot>& snapshot = snapshot_under(*digest, toolchain.version);
    known = m_verdicts.emplace(*digest, attempt([&] { return passes_filters(snapshot.value()); }))
                .first;
  }
  return known->second;
}

const Result<Snapshot>& PublishedAnswers::snapshot_under(const std::string& digest,
                                                         const std::string& version) {
  auto known = m_snapshots.find(digest);
  if (known == m_snapshots.end()) {
    known =
        m_snapshots.emplace(digest, attempt([&] { return read_answers(digest, version); })).first;
  }
  return known->second;
}

Snapshot PublishedAnswers::read_answers(const std::string& digest, const std::string& version) {
  const auto text = m_redis.command({"GET", fmt::format("{}{}", k_answers_prefix, digest)}).text;
  if (!text) {
    throw Error(CAPS_NOT_KNOWN,
                "Redis has evicted the answers; `fleet publish` there puts them back");
  }
  Json entries;
  entries["targets"] = parse_json(*text, "the record of the answers");
  Snapshot snapshot{from_json<api::SnapshotEntries>(std::move(entries))};
  snapshot.toolchain.version = version;
  std::erase_if(snapshot.targets, [this](const auto& item) {
    const Target stored = parse_target(item.first);
    return !m_targets.empty() && std::ranges::none_of(m_targets, [&](const auto& members) {
      return std::ranges::count(members, stored.processor, &Target::processor) > 0;
    });
  });
  return snapshot;
}

// Another host's toolchain may know a name that this one does not.
Result<bool> PublishedAnswers::has(Provider& answers, const Target& target,
                                   const std::string& name) {
  Errors errors;
  const auto kept = attempt([&] { return those_with(answers, name, {target}, 0, errors); });
  if (const Error* error = kept.error() != nullptr ? kept.error() : worst_of(errors)) {
    return error->status() == CAPS_BAD_INPUT ? Result(false) : Result<bool>(*error);
  }
  m_unconfirmed.erase(name);
  return !kept.value().empty();
}

// With targets, all must be there and have each name. With none, any one target may have them.
bool PublishedAnswers::passes_filters(const Snapshot& snapshot) {
  const auto answers = provider_of(snapshot, "in Redis");
  std::optional<Error> doubt;
  size_t having = 0;
  size_t lacking = 0;
  for (const Target& target : targets_in(snapshot)) {
    const auto found =
        transformed(m_with, [&](const std::string& name) { return has(*answers, target, name); });
    const auto unknown = std::ranges::find_if(found, &Result<bool>::error);
    if (std::ranges::any_of(found, [](const auto& it) { return !it.error() && !it.value(); })) {
      ++lacking;
    } else if (unknown != found.end()) {
      doubt = *unknown->error();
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
