// The toolchains' answers that hosts have published, and what --target and --with ask of them.
#pragma once

#include "engine/snapshot.hpp"
#include "fleet/fleet.hpp"

#include <set>

namespace capsctl {

// A host must know each of these: a target, or any member of a family.
using WantedTargets = std::vector<std::vector<Target>>;

// Each distinct set of answers is read from Redis once, however many hosts name it.
class PublishedAnswers {
public:
  PublishedAnswers(Redis& redis, const api::FleetRequest& request);

  [[nodiscard]] bool has_filters() const { return !m_targets.empty() || !m_with.empty(); }

  // Whether any of the host's toolchains passes the filters. If that cannot be told, it is false
  // and the host is added to `unanswered`.
  bool can_build(const api::Host& host, Unanswered& unanswered);

  // With only the targets that were asked about.
  const Result<Snapshot>& snapshot_of(const api::PublishedToolchain& toolchain) {
    return snapshot_under(toolchain.answers, toolchain.version);
  }

  // Throws CAPS_BAD_INPUT for a name in --with that neither libcaps nor any host so far knows.
  void refuse_unknown_names() const;

private:
  const Result<Snapshot>& snapshot_under(const std::string& digest, const std::string& version);
  Snapshot read_answers(const std::string& digest, const std::string& version);
  Result<bool> passes(const api::PublishedToolchain& toolchain);
  bool passes_filters(const Snapshot& snapshot);
  Result<bool> has(Provider& answers, const Target& target, const std::string& name);

  Redis& m_redis;
  WantedTargets m_targets;
  Strings m_with;
  std::set<std::string> m_unconfirmed; // the names of m_with that no toolchain has known so far
  bool m_needs_isa = false;
  ByName<Result<Snapshot>> m_snapshots; // by digest, like the next
  ByName<Result<bool>> m_verdicts;
};

// Adds the groups of the result's hosts, and whether they are all the same.
void group_by_answers(PublishedAnswers& published, Unanswered& unanswered,
                      Partial<api::FleetResult>& result);

} // namespace capsctl
