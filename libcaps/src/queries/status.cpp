// Who answers, and the state of the cache.
#include "queries/operations.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

constexpr uint32_t k_days_kept_by_prune = 30;

bool daemon_serves(const Json& daemon, const std::string& fingerprint) {
  const Json& toolchains = member(daemon, "toolchains");
  return std::any_of(toolchains.begin(), toolchains.end(), [&](const Json& toolchain) {
    return member(toolchain, "fingerprint") == fingerprint;
  });
}

Store& store_of(Context& context) {
  Store* store = context.toolchains().services().store();
  if (store == nullptr) {
    throw Error(CAPS_BAD_INPUT, "the cache is turned off");
  }
  return *store;
}

} // namespace

Json counters_json(const Counters& counters) {
  return {{"hits", counters.hits},
          {"misses", counters.misses},
          {"failures", counters.failures},
          {"probes", counters.probes},
          {"workerCalls", counters.probe_calls},
          {"workerSeconds", static_cast<double>(counters.probe_microseconds) / 1e6}};
}

Json store_json(const StoreReport& report) {
  return {{"path", report.path},   {"answers", report.answers}, {"scopes", report.scopes},
          {"bytes", report.bytes}, {"limit", report.limit},     {"problems", report.problems}};
}

// It changes nothing that it reports on, so it never asks the toolchain anything.
Json operations::status(Context& context, const Arguments& /*arguments*/) {
  Services& services = context.toolchains().services();
  Json result{{"answeredBy", "embedded"}, {"toolchain", nullptr}, {"socket", nullptr},
              {"daemon", nullptr},        {"cache", nullptr},     {"counters", counters_json({})}};
  Strings problems;
  std::optional<Toolchain> toolchain;
  try {
    result["toolchain"] = context.provider().path();
    toolchain = identify_toolchain(context.provider().path());
  } catch (const Error& error) {
    problems.emplace_back(error.what());
  }
  if (toolchain && !toolchain->is_cacheable) {
    problems.emplace_back("the toolchain is a script, so its answers are not cached");
  }
  if (Store* store = services.store()) {
    const StoreReport report = store->report();
    result["cache"] = store_json(report);
    result["counters"] = counters_json(report.counters);
    problems.insert(problems.end(), report.problems.begin(), report.problems.end());
  }
  if (DaemonClient* client = services.daemon();
      client != nullptr && !client->socket_path().empty()) {
    result["socket"] = client->socket_path();
    const Json daemon = client->call("Status", Json::object(), std::chrono::seconds(5));
    if (!daemon.is_object()) {
      problems.push_back(client->problem());
    } else if (member(daemon, "catalogue") != k_catalogue_hash) {
      problems.emplace_back("the daemon is of another libcaps version, so it is not used");
    } else if (toolchain && daemon_serves(daemon, toolchain->fingerprint)) {
      result["answeredBy"] = "daemon";
      result["counters"] = member(daemon, "counters");
    } else {
      problems.emplace_back("the daemon does not have this toolchain's files, so it is not used");
    }
    for (const Json& problem : member(member(daemon, "cache"), "problems")) {
      problems.push_back("in the daemon, " +
                         (problem.is_string() ? problem.get<std::string>() : ""));
    }
    result["daemon"] = daemon.is_object() ? daemon : Json();
  }
  std::erase(problems, "");
  result["problems"] = problems;
  return result;
}

Json operations::cache(Context& context, const Arguments& arguments) {
  const std::string action = lower(arguments.with("action").text("action"));
  Store& store = store_of(context);
  std::optional<uint64_t> removed;
  if (action == "clear") {
    removed = store.prune(Duration::zero(), 0);
  } else if (action == "prune") {
    const uint32_t days = arguments.has("days") ? arguments.number("days") : k_days_kept_by_prune;
    removed = store.prune(std::chrono::days(days),
                          arguments.has("size") ? parse_size(arguments.text("size"), "the size")
                                                : UINT64_MAX);
  } else if (action != "stats") {
    throw Error(CAPS_BAD_INPUT, "{} is not stats, prune or clear", quote(action));
  }
  const StoreReport report = store.report();
  Json result = store_json(report);
  result["counters"] = counters_json(report.counters);
  if (removed) {
    result["removed"] = *removed;
  }
  return result;
}

} // namespace libcaps
