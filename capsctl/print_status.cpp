#include "output.hpp"
#include "printers.hpp"

#include <nlohmann/json.hpp>

namespace capsctl {
namespace {

void print_metric(const char* name, const char* type, const char* help, const Json& value) {
  if (value.is_number()) {
    print(fmt::format("# HELP libcaps_{} {}\n# TYPE libcaps_{} {}\nlibcaps_{} {}\n", name, help,
                      name, type, name, shown(value)));
  }
}

void print_prometheus(const Json& status) {
  const Json& counters = status["counters"];
  const bool by_daemon = status["answeredBy"] == "daemon";
  print_metric("daemon_answers", "gauge", "1 if the daemon answers, 0 if each caller does.",
               by_daemon ? 1 : 0);
  print_metric("problems", "gauge", "Problems that `capsctl status` reports.",
               status["problems"].size());
  print_metric("hits_total", "counter", "Questions answered from a cache.",
               member(counters, "hits"));
  print_metric("misses_total", "counter", "Questions put to an assembler.",
               member(counters, "misses"));
  print_metric("failures_total", "counter", "Questions that an assembler could not answer.",
               member(counters, "failures"));
  print_metric("probes_total", "counter", "Targets probed with the catalogue's lines.",
               member(counters, "probes"));
  print(fmt::format("# HELP libcaps_probe_seconds Time spent waiting for assemblers.\n# TYPE "
                    "libcaps_probe_seconds summary\nlibcaps_probe_seconds_sum "
                    "{}\nlibcaps_probe_seconds_count {}\n",
                    shown(member(counters, "workerSeconds")),
                    shown(member(counters, "workerCalls"))));
  const Json& cache = by_daemon ? member(status["daemon"], "cache") : status["cache"];
  print_metric("cache_bytes", "gauge", "The size of the cache.", member(cache, "bytes"));
  print_metric("workers", "gauge", "The daemon's workers.", member(status["daemon"], "workers"));
  print_metric("connections", "gauge", "The daemon's connections.",
               member(status["daemon"], "connections"));
}

void print_store(const Json& cache) {
  print_line("cache        {}: {} answers, {} of {}", shown(cache["path"]), shown(cache["answers"]),
             shown_bytes(cache["bytes"]), shown_bytes(cache["limit"]));
}

void print_counters_and_problems(const Json& result) {
  const Json& counters = result["counters"];
  print_line("counters     {} hits, {} misses, {} failures, {} targets probed, {} s in assemblers",
             shown(member(counters, "hits")), shown(member(counters, "misses")),
             shown(member(counters, "failures")), shown(member(counters, "probes")),
             shown(member(counters, "workerSeconds")));
  for (const Json& problem : result["problems"]) {
    print_line("problem      {}", shown(problem));
  }
}

} // namespace

void print_status(const Json& result, const Invocation& invocation) {
  if (invocation.setting().flag("prometheus")) {
    print_prometheus(result);
    return;
  }
  print_line("answered by  {}", shown(result["answeredBy"]));
  print_line("toolchain    {}", shown(result["toolchain"]));
  if (const Json& daemon = result["daemon"]; !daemon.is_null()) {
    print_line("daemon       {}: capsd {}, pid {}, {} toolchains, {} workers",
               shown(result["socket"]), shown(member(daemon, "version")),
               shown(member(daemon, "pid")), member(daemon, "toolchains").size(),
               shown(member(daemon, "workers")));
  } else {
    print_line("daemon       {}",
               result["socket"].is_null() ? "turned off" : "none at " + shown(result["socket"]));
  }
  if (!result["cache"].is_null()) {
    print_store(result["cache"]);
  }
  print_counters_and_problems(result);
}

void print_cache(const Json& result, const Invocation& /*invocation*/) {
  if (result.contains("removed")) {
    print_line("removed      {} answers", shown(result["removed"]));
  }
  print_store(result);
  print_counters_and_problems(result);
}

} // namespace capsctl
