// The health check, and the state of the cache.
#include "queries/status.hpp"

#include "engine/toolchain_provider.hpp"
#include "queries.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr uint32_t k_days_kept_by_prune = 30;

Target first_target(Provider& provider, const char* role) {
  const std::vector<Target> targets = provider.all_targets();
  if (targets.empty()) {
    throw Error(CAPS_TOOLCHAIN_FAILED, "the {} {} knows no AMD GPU", role, provider.path());
  }
  return targets.front();
}

// A worker tries a good and a bad line of its own around any that it is given, and fails the job
// unless it can tell them apart.
void run_assembler_controls(Provider& assembler) {
  const Question question = verdict_question(first_target(assembler, "toolchain"), 0, "s_endpgm");
  if (const Verdict verdict = Verdict::decode(assembler.ask({&question, 1})[0].value());
      !verdict.accepted) {
    throw Error(CAPS_TOOLCHAIN_FAILED, "the toolchain {} rejects s_endpgm: {}", assembler.path(),
                quote(verdict.objection()));
  }
}

// Many hosts only assemble, so a toolchain need not have a compiler. One that it has must work.
void run_compiler_controls(Provider& assembler, api::StatusResult& status) {
  const Result<Provider*> found = attempt([&] { return &assembler.compiler(); });
  if (found.error() != nullptr && found.error()->status() == CAPS_NO_TOOLCHAIN) {
    status.notes.emplace_back(found.error()->what());
    return;
  }
  Provider& compiler = *found.value();
  const Question question{Question::Kind::flag, first_target(compiler, "compiler").name(), false,
                          "-O1"};
  if (Compilation::decode(compiler.ask({&question, 1})[0].value()).outcome !=
      Compilation::Outcome::accepted) {
    throw Error(CAPS_TOOLCHAIN_FAILED, "the compiler {} does not take -O1", compiler.path());
  }
}

// It uses an engine of its own with no cache, so that the toolchain really runs and nothing is
// counted or stored. Returns the fingerprint, or nothing if no daemon could answer in its place.
std::string check_toolchain(Context& context, api::StatusResult& status) {
  Provider* opened = context.opened_provider();
  if (opened != nullptr) {
    status.toolchain = opened->path();
    if (dynamic_cast<ToolchainProvider*>(opened) == nullptr) {
      status.notes.emplace_back("answers come from a snapshot, so no toolchain was checked");
      return "";
    }
  }
  std::string fingerprint;
  try {
    const EngineSettings settings{.time_limit = context.toolchains().engine().time_limit()};
    Toolchains uncached(std::make_shared<Engine>(Engine::Use::no_cache, settings));
    const std::shared_ptr<Session> session = uncached.open(status.toolchain.value_or(""));
    ToolchainProvider provider(session, uncached);
    status.toolchain = provider.path();
    fingerprint = session->toolchain().is_cacheable ? session->toolchain().fingerprint : "";
    run_assembler_controls(provider);
    if (!provider.description().is_self_contained) {
      fingerprint.clear();
      status.notes.emplace_back(
          "the toolchain is a script or a wrapper, so its answers are not cached");
    } else if (fingerprint.empty()) {
      status.notes.emplace_back(
          "the toolchain has just changed, so its answers are not cached yet");
    }
    run_compiler_controls(provider, status);
  } catch (const Error& error) {
    status.problems.emplace_back(error.what());
  }
  return fingerprint;
}

void add_findings(Strings& texts, const Strings& more, const std::string& prefix = "") {
  for (const std::string& text : more) {
    texts.push_back(prefix + text);
  }
}

void add_daemon(DaemonClient& client, const std::string& fingerprint, api::StatusResult& status) {
  status.socket = client.socket_path();
  status.daemon = client.status();
  if (!status.daemon) {
    if (std::string problem = client.problem(); !problem.empty()) {
      status.problems.push_back(std::move(problem));
      status.daemon_fails = true;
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
  } else if (!fingerprint.empty()) {
    status.notes.emplace_back("the daemon does not have this toolchain's files, so it is not used");
  }
  const std::string where = "in the daemon, ";
  add_findings(status.problems, daemon.problems, where);
  add_findings(status.problems, daemon.cache.problems, where);
  add_findings(status.notes, daemon.cache.notes, where);
}

} // namespace

api::Counters counters_in_answer(const Counters& counters) {
  const auto count = [](uint64_t value) { return static_cast<int64_t>(value); };
  return {count(counters.hits),        count(counters.misses),
          count(counters.failures),    count(counters.probes),
          count(counters.probe_calls), static_cast<double>(counters.probe_microseconds) / 1e6};
}

Partial<api::StatusResult> run_status(Context& context, const api::StatusRequest& /*request*/) {
  api::StatusResult status{"embedded"};
  const std::string fingerprint = check_toolchain(context, status);
  Engine& engine = context.toolchains().engine();
  if (Store* store = engine.store()) {
    status.cache = store->report();
    status.counters = counters_in_answer(store->counters());
    add_findings(status.problems, status.cache->problems);
    add_findings(status.notes, status.cache->notes);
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
  if (request.action != "prune" && (request.days || request.size)) {
    throw Error(CAPS_BAD_INPUT, "--days and --size are for prune, not for {}", request.action);
  }
  std::optional<int64_t> removed;
  if (request.action == "clear") {
    removed = store->prune(Duration::zero(), 0);
  } else if (request.action == "prune") {
    removed = store->prune(std::chrono::days(request.days.value_or(k_days_kept_by_prune)),
                           request.size ? parse_size(*request.size, "the size") : UINT64_MAX);
  }
  Partial<api::CacheResult> result{
      {store->report(), counters_in_answer(store->counters()), removed}};
  if (!result.value.answers) {
    add_error(result.errors, Error(CAPS_SYSTEM_ERROR, "the answers in {} cannot be counted",
                                   quote(result.value.path)));
  }
  return result;
}

} // namespace libcaps
