// The toolchains' answers that hosts have published, and what --target and --with ask of them.
#pragma once

#include "engine/snapshot.hpp"
#include "fleet/fleet.hpp"

namespace capsctl {

// A host must know each of these: a target, or any member of a family.
using WantedTargets = std::vector<std::vector<Target>>;

// Each distinct set of answers is read from Redis once, however many hosts name it.
class PublishedAnswers {
public:
  PublishedAnswers(Redis& redis, const api::FleetRequest& request);

  [[nodiscard]] bool has_filters() const { return !m_targets.empty() || !m_keys.empty(); }

  // Whether any of the host's toolchains passes the filters. If that cannot be told, it is false
  // and the host is added to `unanswered`.
  bool can_build(const api::Host& host, Unanswered& unanswered);

  // With only the targets that were asked about.
  const Result<Snapshot>& snapshot_of(const api::PublishedToolchain& toolchain) {
    return answers_of(toolchain).snapshot;
  }

private:
  struct StoredAnswers {
    Result<Snapshot> snapshot;
    Result<bool> passes;
  };

  const StoredAnswers& answers_of(const api::PublishedToolchain& toolchain);
  Snapshot read_answers(const api::PublishedToolchain& toolchain);
  [[nodiscard]] bool passes_filters(const Snapshot& snapshot) const;

  Redis& m_redis;
  WantedTargets m_targets;
  std::vector<const Key*> m_keys;
  ByName<StoredAnswers> m_by_digest;
};

// Adds the groups of the result's hosts, and whether they are all the same.
void group_by_answers(PublishedAnswers& published, Unanswered& unanswered,
                      Partial<api::FleetResult>& result);

} // namespace capsctl
