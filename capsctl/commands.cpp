// What every command does: parse, call, print, and leave with a status.
#include "command_line.hpp"
#include "engine/snapshot_provider.hpp"
#include "model/json.hpp"
#include "output.hpp"
#include "print_kernels.hpp"
#include "printers.hpp"
#include "progress.hpp"
#include "queries/keys.hpp"
#include "support/scope_exit.hpp"

#include <cstdlib>
#include <thread>

namespace capsctl {
namespace {

constexpr int k_tries_during_upgrade = 5;

void set_variable(const char* variable, const char* option,
                  const std::optional<std::string>& value) {
  if (value && value->empty()) { // an unset shell variable must not mean the default
    throw Error(CAPS_BAD_INPUT, "{} is empty", option);
  }
  if (value) {
    setenv(variable, value->c_str(), 1);
  }
}

// It is never freed: waiting for a worker to go would only take time.
Toolchains& toolchains_for(const api::CommonOptions& options) {
  if (options.snapshot && options.toolchain) {
    throw Error(CAPS_BAD_INPUT, "give --snapshot or --toolchain, not both");
  }
  set_variable("CAPS_TOOLCHAIN", "--toolchain", options.toolchain);
  set_variable("CAPS_SYSROOT", "--sysroot", options.sysroot);
  skip_sqlite_preallocation();
  static auto* const toolchains = new Toolchains(
      std::make_shared<Engine>(options.no_cache ? Engine::Use::no_cache : Engine::Use::everything));
  return *toolchains;
}

// A toolchain that is replaced in mid-call is simply found again.
void with_context(const api::CommonOptions& options, const std::function<void(Context&)>& action) {
  Toolchains& toolchains = toolchains_for(options);
  const ScopeExit flush([&] {
    if (Store* store = toolchains.engine().store()) {
      store->flush();
    }
  });
  for (int tries = 1;; ++tries) {
    try {
      Context context = options.snapshot ? Context(toolchains, open_snapshot(*options.snapshot))
                                         : Context(toolchains);
      Progress progress;
      context.show_progress = std::bind_front(&Progress::show, &progress);
      return action(context);
    } catch (const Error& error) {
      if (error.status() != CAPS_TOOLCHAIN_CHANGED || tries == k_tries_during_upgrade) {
        throw;
      }
    }
    std::this_thread::sleep_for(Duration(20 * tries));
  }
}

[[noreturn]] void finish(bool is_no, const Errors& errors, const Strings& warnings) {
  for (const std::string& warning : warnings) {
    tell(printable(warning));
  }
  for (const Error& error : errors) {
    tell(error.what());
  }
  leave(std::max(is_no ? 1 : 0, errors.empty() ? 0 : severity(worst_of(errors)->status())));
}

// For the results that cannot be a "no". printers.hpp declares the others.
template <typename Answer> bool says_no(const Answer& /*result*/) { return false; }
using capsctl::says_no;

template <auto query, auto printer> void run_command(const Command& command, Strings words) {
  RequestOf<query> request;
  api::CommonOptions options;
  parse_words(command, std::move(words), arguments_of(request), options);

  decltype(query(std::declval<Context&>(), request)) result;
  with_context(options, [&](Context& context) {
    if constexpr (std::is_same_v<RequestOf<query>, api::GetRequest>) {
      if (!options.json) { // builds run this most, and it prints nothing but the value
        result.value.value = value_of(context, request);
        return;
      }
    }
    result = perform(query, context, request);
  });
  bool is_no = says_no(result.value);
  if constexpr (std::is_same_v<RequestOf<query>, api::StatusRequest>) {
    is_no &= !request.prometheus; // a collector would drop the metrics that show the problem
  }
  if (options.json) {
    const JsonDocument json =
        result_to_json(decltype(result){std::move(result.value), result.errors, result.warnings});
    print(dump_json(json, 2));
    print("\n");
    finish(is_no, result.errors, result.warnings); // before the document is freed, which takes time
  }
  printer(result.value, request);
  finish(is_no, result.errors, result.warnings);
}

// Its result can be too large to hold, so it is printed as it is made.
template <> void run_command<run_kernels, print_kernels>(const Command& command, Strings words) {
  api::KernelsRequest request;
  api::CommonOptions options;
  parse_words(command, std::move(words), arguments_of(request), options);
  std::unique_ptr<KernelList> list;
  with_context(options,
               [&](Context& context) { list = std::make_unique<KernelList>(context, request); });
  (options.json ? print_kernel_json : print_kernel_table)(*list);
  finish(false, list->errors, {});
}

constexpr auto k_commands = std::to_array<Command>({
#include "command_rows.inc"
});

} // namespace

std::span<const Command> all_commands() { return k_commands; }

} // namespace capsctl
