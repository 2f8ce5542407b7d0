#include "toolchain/launcher.hpp"

#include "support/error.hpp"
#include "support/file.hpp"
#include "support/lists.hpp"
#include "toolchain/binary.hpp"
#include "toolchain/ccache.hpp"
#include "toolchain/rocm_wheel.hpp"

#include <sys/stat.h>

namespace libcaps {
namespace {

constexpr int k_longest_chain = 12;

// One program in a chain. Its name is its argv[0], which a wheel's stub hands on unchanged.
struct Step {
  Strings command;
  std::string name;

  explicit Step(Strings words) : command(std::move(words)), name(base_name(command[0])) {}
};

// What a launcher runs. Nothing for any other program.
std::optional<Step> next_step(const Step& step, const HipccSettingsSource& settings,
                              WatchedPaths& watched) {
  const std::string& path = step.command[0];
  const std::string real = real_path(path);
  std::string program;
  if (is_ccache(real)) {
    const bool has_compiler = step.command.size() > 1;
    if (has_compiler || step.name != base_name(real)) {
      program = ccache_compiler(real, has_compiler ? step.command[1] : step.name, watched);
    }
  } else if (step.command.size() > 1) {
    return std::nullopt;
  } else if (base_name(real) == "amdllvm" && step.name.starts_with("amdclang") &&
             inspect_binary(real).form == Binary::Form::executable) {
    // amdllvm runs the file beside it that has its own name without "amd".
    program = fmt::format("{}/{}", folder_of(real), step.name.substr(3));
  } else if (const std::string target = wheel_stub_target(real, watched.watch(path));
             !target.empty()) {
    Step next({target});
    next.name = step.name;
    return next;
  } else if (program = wheel_script_target(real, watched); program.empty()) {
    if (Strings command = hipcc_command(path, real, settings, watched); !command.empty()) {
      // Of the programs that HIP_CLANG_LAUNCHER may put before the compiler, only ccache is known.
      const bool is_known = command.size() == 1 || is_ccache(real_path(command[0]));
      return is_known ? std::optional(Step(std::move(command))) : std::nullopt;
    }
  }
  return program.empty() ? std::nullopt : std::optional(Step({program}));
}

} // namespace

std::string program_behind(Strings command, const HipccSettingsSource& settings,
                           WatchedPaths& watched) {
  const std::string named = command[0];
  std::string runnable; // the last step that needs no more than its path to be run
  Step step(std::move(command));
  for (int count = 0; count < k_longest_chain; ++count) {
    const std::string& path = step.command[0];
    if (!S_ISREG(watched.watch(path).mode)) {
      throw Error(CAPS_NO_TOOLCHAIN, "the launcher {} runs {}, which does not exist", quote(named),
                  quote(path));
    }
    if (step.command.size() == 1) {
      runnable = path;
    }
    std::optional<Step> next = next_step(step, settings, watched);
    if (next) {
      step = std::move(*next);
    } else if (step.command.size() == 1) {
      return path;
    } else if (!runnable.empty()) {
      return runnable;
    } else {
      throw Error(CAPS_NO_TOOLCHAIN,
                  "cannot tell from its settings what {} runs for {}; name the compiler itself",
                  quote(path), quote(step.command[1]));
    }
  }
  throw Error(CAPS_NO_TOOLCHAIN, "the launcher {} leads to no compiler, but back to a launcher",
              quote(named));
}

Strings launcher_variables(WatchedPaths& watched) {
  Strings variables = watched.assignments(k_hipcc_variables);
  append(variables, watched.assignments(k_ccache_variables));
  return variables;
}

} // namespace libcaps
