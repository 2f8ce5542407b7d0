#include "output.hpp"
#include "printers.hpp"
#include "shown.hpp"

namespace capsctl {
namespace {

void print_metric(const char* name, const char* type, const char* help, int64_t value) {
  print(fmt::format("# HELP libcaps_{0} {1}\n# TYPE libcaps_{0} {2}\nlibcaps_{0} {3}\n", name, help,
                    type, value));
}

void print_prometheus(const api::StatusResult& status) {
  const api::Counters& counters = status.counters;
  const bool by_daemon = status.answered_by == "daemon";
  print_metric("daemon_answers", "gauge", "1 if the daemon answers, 0 if each caller does.",
               by_daemon ? 1 : 0);
  print_metric("problems", "gauge", "Problems that `capsctl status` reports.",
               std::ssize(status.problems));
  print_metric("notes", "gauge", "Notes of `capsctl status`, which are no faults.",
               std::ssize(status.notes));
  // With the caller's counters in its place, a daemon's rates would jump while it is stalled.
  if (status.daemon_fails) {
    return;
  }
  print_metric("hits_total", "counter", "Questions answered from a cache.", counters.hits);
  print_metric("misses_total", "counter", "Questions put to an assembler.", counters.misses);
  print_metric("failures_total", "counter", "Questions that an assembler could not answer.",
               counters.failures);
  print_metric("probes_total", "counter", "Targets probed with the catalogue's lines.",
               counters.probes);
  print(fmt::format("# HELP libcaps_probe_seconds Time spent waiting for assemblers.\n"
                    "# TYPE libcaps_probe_seconds summary\n"
                    "libcaps_probe_seconds_sum {}\nlibcaps_probe_seconds_count {}\n",
                    counters.worker_seconds, counters.worker_calls));
  if (const auto cache = by_daemon && status.daemon ? status.daemon->cache : status.cache) {
    print_metric("cache_bytes", "gauge", "The size of the cache.", cache->bytes);
  }
  if (status.daemon) {
    print_metric("workers", "gauge", "The daemon's workers.", status.daemon->workers);
    print_metric("connections", "gauge", "The daemon's connections.", status.daemon->connections);
  }
}

void print_store(const api::CacheState& cache) {
  print_line("cache        {}: {} answers, {} of {}", cache.path, shown(cache.answers),
             shown_bytes(cache.bytes), shown_bytes(cache.limit));
}

void print_counters_and_findings(const api::Counters& counters, const Strings& problems,
                                 const Strings& notes) {
  print_line("counters     {} hits, {} misses, {} failures, {} targets probed, {} s in assemblers",
             counters.hits, counters.misses, counters.failures, counters.probes,
             counters.worker_seconds);
  for (const std::string& problem : problems) {
    print_line("problem      {}", problem);
  }
  for (const std::string& note : notes) {
    print_line("note         {}", note);
  }
}

} // namespace

void print_status(const api::StatusResult& result, const api::StatusRequest& request) {
  if (request.prometheus) {
    print_prometheus(result);
    return;
  }
  print_line("answered by  {}", result.answered_by);
  print_line("toolchain    {}", shown(result.toolchain));
  if (const auto& daemon = result.daemon) {
    print_line("daemon       {}: capsd {}, pid {}, {} toolchains, {} workers", shown(result.socket),
               daemon->version, daemon->pid, daemon->toolchains.size(), daemon->workers);
  } else {
    print_line("daemon       {}",
               result.socket ? "none answers at " + *result.socket : "turned off");
  }
  if (result.cache) {
    print_store(*result.cache);
  }
  print_counters_and_findings(result.counters, result.problems, result.notes);
}

bool says_no(const api::StatusResult& result) { return !result.problems.empty(); }

void print_cache(const api::CacheResult& result, const api::CacheRequest& /*request*/) {
  if (result.removed) {
    print_line("removed      {} answers", *result.removed);
  }
  print_store(result);
  print_counters_and_findings(result.counters, result.problems, result.notes);
}

} // namespace capsctl
