#include "config.hpp"
#include "engine/snapshot.hpp"
#include "invocation.hpp"
#include "output.hpp"

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <thread>
#include <unistd.h>

namespace capsctl {
namespace {

constexpr int k_tries_during_upgrade = 5;

Json perform(const Invocation& invocation, Toolchains& toolchains) {
  const Arguments setting = invocation.setting();
  if (setting.has("snapshot") && setting.has("toolchain")) {
    throw Error(CAPS_BAD_INPUT, "give --snapshot or --toolchain, not both");
  }
  Context context = setting.has("snapshot")
                        ? Context(toolchains, open_snapshot(setting.text("snapshot")))
                        : Context(toolchains, Reach::anything, "");
  const Command& command = *invocation.command;
  return command.run != nullptr
             ? command.run(context, invocation)
             : find_operation(command.operation)->run(context, *invocation.arguments);
}

// A toolchain that is replaced in mid-call is simply found again.
Json perform_with_retries(const Invocation& invocation, Toolchains& toolchains) {
  for (int tries = 1;; ++tries) {
    try {
      return perform(invocation, toolchains);
    } catch (const Error& error) {
      if (error.status() != CAPS_TOOLCHAIN_CHANGED || tries == k_tries_during_upgrade) {
        throw;
      }
    }
    std::this_thread::sleep_for(Duration(20 * tries));
  }
}

// Leaves at once: freeing a large result, and waiting for a worker to go, would only take time.
[[noreturn]] void leave(int status) {
  finish_output();
  if (k_sanitized) {
    exit(status); // so that leaks are looked for
  }
  _exit(status);
}

[[noreturn]] void run(Strings words) {
  const Invocation invocation = parse_command_line(std::move(words));
  if (invocation.command == nullptr) {
    leave(0);
  }
  const Arguments setting = invocation.setting();
  for (const auto& [option, variable] :
       {std::pair("toolchain", "CAPS_TOOLCHAIN"), {"sysroot", "CAPS_SYSROOT"}}) {
    if (setting.has(option)) {
      if (setting.text(option).empty()) { // an unset shell variable must not mean the default
        throw Error(CAPS_BAD_INPUT, "--{} is empty", option);
      }
      setenv(variable, setting.text(option).c_str(), 1);
    }
  }
  skip_sqlite_preallocation();
  Toolchains toolchains(std::make_shared<Services>(
      setting.flag("noCache") ? Services::Use::no_cache : Services::Use::everything));
  const Json result = perform_with_retries(invocation, toolchains);

  if (Store* store = toolchains.services().store()) {
    store->flush();
  }

  const Command& command = *invocation.command;
  if (setting.flag("json")) {
    print(dump_json(result, 2));
    print("\n");
  } else {
    command.print(result, invocation);
  }
  for (const Json& warning : member(result, "warnings")) {
    tell(shown(warning));
  }
  int status = command.says_no != nullptr && command.says_no(result) ? 1 : 0;
  for (const Error& error : errors_in(result)) {
    tell(error.what());
    status = std::max(status, severity(error.status()));
  }
  leave(status);
}

} // namespace
} // namespace capsctl

int main(int argc, char** argv) {
  try {
    capsctl::run({argv + 1, argv + argc});
  } catch (const libcaps::Error& error) {
    capsctl::tell(error.what());
    return libcaps::severity(error.status());
  } catch (const std::bad_alloc&) {
    capsctl::tell("out of memory");
  } catch (const std::exception& error) {
    capsctl::tell(error.what());
  }
  return libcaps::severity(CAPS_SYSTEM_ERROR);
}
