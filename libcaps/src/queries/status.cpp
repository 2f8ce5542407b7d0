// Who answers, and the state of the cache.
#include "queries/status.hpp"

#include "queries.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr uint32_t k_days_kept_by_prune = 30;

void add_daemon(DaemonClient& client, const std::string& fingerprint, api::StatusResult& status) {
  status.socket = client.socket_path();
  status.daemon = client.status();
  if (!status.daemon) {
    if (std::string problem = client.problem(); !problem.empty()) {
      status.problems.push_back(std::move(problem));
    }
    return;
  }
  const api::DaemonStatusResult& daemon = *status.daemon;
  if (daemon.catalogue != k_catalogue_hash) {
    status.problems.emplace_back("the daemon is of another libcaps version, so it is not used");
  } else if (std::ranges::count(daemon.toolchains, fingerprint,
                                &api::ServedToolchain::fingerprint) > 0) {
    status.answered_by = "daemon";
    status.counters = daemon.counters;
  } else {
    status.problems.emplace_back(
        "the daemon does not have this toolchain's files, so it is not used");
  }
  for (const std::string& problem : daemon.cache.problems) {
    status.problems.push_back("in the daemon, " + problem);
  }
}

} // namespace

api::Counters counters_in_answer(const Counters& counters) {
  const auto count = [](uint64_t value) { return static_cast<int64_t>(value); };
  return {count(counters.hits),        count(counters.misses),
          count(counters.failures),    count(counters.probes),
          count(counters.probe_calls), static_cast<double>(counters.probe_microseconds) / 1e6};
}

// It must change nothing that it reports on, so it never asks the toolchain anything.
Partial<api::StatusResult> run_status(Context& context, const api::StatusRequest& /*request*/) {
  api::StatusResult status{"embedded"};
  std::string fingerprint;
  try {
    status.toolchain = context.provider().path();
    const Toolchain toolchain = identify_toolchain(*status.toolchain);
    fingerprint = toolchain.fingerprint;
    if (!toolchain.is_cacheable) {
      status.problems.emplace_back("the toolchain is a script, so its answers are not cached");
    }
  } catch (const Error& error) {
    status.problems.emplace_back(error.what());
  }
  Engine& engine = context.toolchains().engine();
  if (Store* store = engine.store()) {
    status.cache = store->report();
    status.counters = counters_in_answer(store->counters());
    std::ranges::copy(status.cache->problems, std::back_inserter(status.problems));
  }
  if (DaemonClient* client = engine.daemon(); client != nullptr && !client->socket_path().empty()) {
    add_daemon(*client, fingerprint, status);
  }
  return {status};
}

Partial<api::CacheResult> run_cache(Context& context, const api::CacheRequest& request) {
  Store* store = context.toolchains().engine().store();
  if (store == nullptr) {
    throw Error(CAPS_BAD_INPUT, "the cache is turned off");
  }
  std::optional<int64_t> removed;
  if (request.action == "clear") {
    removed = store->prune(Duration::zero(), 0);
  } else if (request.action == "prune") {
    removed = store->prune(std::chrono::days(request.days.value_or(k_days_kept_by_prune)),
                           request.size ? parse_size(*request.size, "the size") : UINT64_MAX);
  }
  return {{store->report(), counters_in_answer(store->counters()), removed}};
}

} // namespace libcaps
