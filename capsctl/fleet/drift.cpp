// `fleet --drift`: the hosts, grouped by the answers of their default toolchains.
#include "fleet/answers.hpp"
#include "queries/compare.hpp"
#include "support/lists.hpp"

#include <algorithm>

namespace capsctl {
namespace {

struct Group {
  const Snapshot* answers;
  Strings hosts;
};

// Hosts whose default toolchain is broken have no answers, and make a group of their own.
std::vector<Group> groups_by_digest(const std::vector<api::Host>& hosts,
                                    PublishedAnswers& published, Unanswered& unanswered) {
  static const Snapshot none;
  std::map<const Snapshot*, Strings> hosts_of;
  for (const api::Host& host : hosts) {
    const auto toolchain =
        std::ranges::find(host.toolchains, host.answers, &api::PublishedToolchain::answers);
    if (toolchain == host.toolchains.end()) {
      hosts_of[&none].push_back(host.host);
    } else if (const Result<Snapshot>& answers = published.snapshot_of(*toolchain);
               answers.error() != nullptr) {
      unanswered[answers.error()->what()].push_back(host.host);
    } else {
      hosts_of[&answers.value()].push_back(host.host);
    }
  }
  return transformed(hosts_of, [](const auto& item) { return Group{item.first, item.second}; });
}

void sort_largest_first(std::vector<Group>& groups) {
  std::ranges::sort(groups, {}, [](const Group& group) {
    return std::tuple(group.answers->targets.empty(), -std::ssize(group.hosts), group.hosts[0]);
  });
}

} // namespace

// Digests also differ where only the versions of libcaps do, so groups that agree are joined.
void group_by_answers(PublishedAnswers& published, Unanswered& unanswered,
                      Partial<api::FleetResult>& result) {
  std::vector<Group> by_digest = groups_by_digest(result.value.hosts, published, unanswered);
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
  auto& listed = result.value.groups.emplace();
  for (const Group& group : groups) {
    listed.push_back({group.hosts, compare(*groups[0].answers, *group.answers).value});
  }
  if (unanswered.empty() && (groups.empty() || groups[0].answers->targets.empty())) {
    add_error(result.errors, Error(CAPS_NOT_KNOWN, "no host has answers to compare"));
  }
  const bool is_whole = unanswered.empty() && result.errors.empty();
  result.value.same.emplace(groups.size() > 1 || is_whole ? std::optional(groups.size() <= 1)
                                                          : std::nullopt);
}

} // namespace capsctl
