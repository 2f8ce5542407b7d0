#include "compilers/trials.hpp"

#include "compilers/outputs.hpp"
#include "parallel.hpp"
#include "support/lists.hpp"
#include "support/scratch.hpp"
#include "toolchain/compiler.hpp"

#include <algorithm>
#include <array>
#include <sys/stat.h>
#include <sys/wait.h>

namespace libcaps {
namespace {

constexpr size_t k_most_messages_shown = 200;

// No warning flag finds fault with it, and a pass for the host sees nothing that needs ROCm.
constexpr std::string_view k_trial_kernel = R"(#pragma clang diagnostic ignored "-Weverything"
#ifdef __HIP_DEVICE_COMPILE__
extern "C" __attribute__((global)) void trial(float* p) { p[0] = p[1] * p[2] + p[3]; }
#endif
)";

// What hip_runtime.h would define, so that a snippet need not include it.
Strings hip_keywords() {
  Strings flags{"-D__forceinline__=inline __attribute__((always_inline))",
                "-D__launch_bounds__(n,...)=__attribute__((amdgpu_flat_work_group_size(1,n)))"};
  for (const char* word : {"global", "device", "host", "shared", "constant", "managed"}) {
    flags.push_back(fmt::format("-D__{0}__=__attribute__(({0}))", word));
  }
  return flags;
}

bool saves_temporaries(const std::string& flag) {
  return flag.starts_with("-save-temps") || flag.starts_with("--save-temps");
}

// With one of these, the driver stops before it has made an object.
bool stops_early(std::string_view flag) {
  constexpr auto k_flags = std::to_array<std::string_view>(
      {"-E", "--preprocess", "-M", "--dependencies", "-MM", "--user-dependencies", "-fsyntax-only",
       "--analyze", "--precompile", "-emit-ast", "-S", "--assemble"});
  return std::ranges::count(k_flags, flag) > 0;
}

// Each run has a folder of its own for all that it writes.
class Workspace {
public:
  explicit Workspace(const Strings& user_flags) {
    // The stage is ours to choose, so a flag that chooses one is left out.
    for (std::string& flag : with_outputs_in(m_scratch.path(), m_object, user_flags)) {
      const bool is_value = !m_flags.empty() && forwards_next(m_flags.back());
      if (is_value || (flag != "-c" && !stops_early(flag))) {
        m_flags.push_back(std::move(flag));
      } else if (flag != "-c") {
        m_would_stop_early = true;
      }
    }
  }

  Strings& flags() { return m_flags; }
  [[nodiscard]] bool would_stop_early() const { return m_would_stop_early; }

  // The user's flags come last, so that one which lacks its value cannot take a word of ours. The
  // run's output is the object file.
  [[nodiscard]] ClangRun run(const Clang& clang, const Strings& arguments, std::string_view input,
                             bool has_output = true) const {
    ClangRun run =
        clang.run(arguments + (has_output ? Strings{"-o", m_object} : Strings()) + m_flags, input,
                  m_scratch.path());
    run.output.clear();
    read_file(m_object, run.output, 4096);
    if (!run.succeeded() && contains(run.log, "Permission denied")) {
      throw clang.failure(fmt::format("was denied a file; libcaps lets it write none of yours: {}",
                                      run.objection()),
                          CAPS_NOT_KNOWN);
    }
    if (!run.finished() && !run.died_in_back_end()) {
      throw clang.failure("gave no verdict: " + run.objection());
    }
    if (!run.succeeded() &&
        std::ranges::count(run.messages, "error", &CompilerMessage::severity) == 0) {
      run.messages.push_back({"", 0, "error", run.objection()});
    }
    run.messages.resize(std::min(run.messages.size(), k_most_messages_shown));
    return run;
  }

private:
  ScratchFolder m_scratch{absolute_path(temporary_folder())};
  std::string m_object = m_scratch.path() + "/trial.o";
  Strings m_flags;
  bool m_would_stop_early = false;
};

ClangRun try_flag(const Clang& clang, const Target& target, bool wave64, const Strings& words) {
  Workspace workspace(words);
  // An object cannot be the action of each of several steps, nor one file the output for several
  // targets.
  const bool has_targets = std::ranges::any_of(workspace.flags(), [](const std::string& flag) {
    return flag.starts_with("--offload-arch=") || flag.starts_with("--cuda-gpu-arch=");
  });
  Strings action = has_targets ? Strings{"-fsyntax-only"} : object_arguments();
  if (!has_targets && std::ranges::any_of(workspace.flags(), saves_temporaries)) {
    action = {"-S"};
  }
  Strings arguments = bare_hip_arguments(target, wave64);
  ClangRun run =
      workspace.run(clang, arguments + action + Strings{"-"}, k_trial_kernel, !has_targets);
  // A flag such as --help succeeds too, but no build can use it.
  const bool makes_nothing = workspace.would_stop_early() || (!has_targets && run.output.empty());
  if (run.succeeded() && makes_nothing && !words.empty()) {
    run.status = W_EXITCODE(1, 0);
    run.messages.push_back({"", 0, "error", "with this flag the compiler makes no object"});
  }
  // A build has a host pass too, which may use what the device pass does not, such as -MF.
  const auto is_unused = [](const CompilerMessage& message) {
    return message.severity == "warning" &&
           contains(message.text, "-Wunused-command-line-argument");
  };
  if (run.succeeded() && std::ranges::any_of(run.messages, is_unused)) {
    std::erase(arguments, "--cuda-device-only");
    const ClangRun plan = workspace.run(clang, arguments + Strings{"-###", "-c", "-"}, "");
    std::erase_if(run.messages, [&](const CompilerMessage& message) {
      return plan.succeeded() && is_unused(message) &&
             std::ranges::count(plan.messages, message) == 0;
    });
  }
  return run;
}

bool says_ignored(const CompilerMessage& message) {
  constexpr auto k_signs = std::to_array<std::string_view>(
      {"ignor", "unused", "unknown", "not a recognized", "no effect", "not supported",
       "unsupported", "does not support"});
  const std::string words = lower(message.text);
  return message.severity == "warning" &&
         std::ranges::any_of(k_signs, [&](std::string_view sign) { return contains(words, sign); });
}

// The trial kernel must become an object, and a flag that does not exist must be refused.
ClangRun run_control(const Clang& clang, const Target& target, bool wave64, bool is_good) {
  ClangRun run = try_flag(clang, target, wave64, is_good ? Strings() : Strings{"-mno-such-flag"});
  if (is_good ? !is_gpu_object(run.output) : run.succeeded()) {
    throw clang.failure(fmt::format("cannot compile HIP for {}: {}", target.name(),
                                    !run.succeeded() ? run.objection()
                                    : is_good        ? "it succeeded, but made no object"
                                                     : "it took a flag that does not exist"));
  }
  return run;
}

class SnippetJudge {
public:
  SnippetJudge(const Clang& clang, const Target& target, bool wave64, const Snippet& snippet)
      : m_clang(clang), m_target(target), m_wave64(wave64), m_snippet(snippet) {}

  [[nodiscard]] Compilation run() const {
    ClangRun run;
    bool used_headers = std::ranges::count(m_snippet.flags, "-nogpuinc") == 0;
    if (used_headers) {
      run = compile(m_snippet, true);
      // ROCm's headers may be missing, or be too old or too new for this compiler.
      const Snippet control{"", std::string(k_trial_kernel), m_snippet.flags};
      used_headers = run.succeeded() || (!contains(run.log, "cannot find HIP runtime") &&
                                         compile(control, true).succeeded());
    }
    if (used_headers && !run.succeeded()) {
      refuse_broken_headers(run);
    }
    if (!used_headers) {
      run = compile(m_snippet, false);
    }
    if (!used_headers && !run.succeeded()) {
      run_control(m_clang, m_target, m_wave64, true);
      if (const std::string words = run.objection();
          words.starts_with("'hip/") && words.ends_with("file not found")) {
        throw m_clang.failure(
            fmt::format(
                "finds no ROCm headers that it can use: {}; install HIP's, or set ROCM_PATH",
                words),
            CAPS_NO_TOOLCHAIN);
      }
    }
    if (run.succeeded() && !is_gpu_object(run.output)) {
      throw m_clang.failure("succeeded, but made no device object with these flags",
                            CAPS_NOT_KNOWN);
    }
    for (CompilerMessage& message : run.messages) {
      if (message.file == "<stdin>" || message.file == "./" + m_snippet.name) {
        message.file = m_snippet.name.empty() ? "<stdin>" : m_snippet.name;
      }
    }
    using enum Compilation::Outcome;
    return {run.succeeded() ? accepted : refused, used_headers, std::move(run.messages)};
  }

private:
  // An error that HIP's runtime header gives by itself says nothing about the snippet.
  void refuse_broken_headers(const ClangRun& run) const {
    const auto error = std::ranges::find(run.messages, "error", &CompilerMessage::severity);
    if (error == run.messages.end() || error->file.empty() || error->file == "<stdin>" ||
        error->file.ends_with(input_for(m_snippet))) {
      return;
    }
    const ClangRun control = compile({"", "#include <hip/hip_runtime.h>\n", m_snippet.flags}, true);
    if (std::ranges::count(control.messages, *error) > 0) {
      throw m_clang.failure(fmt::format("cannot compile HIP's own headers for {}: {}:{}: {}",
                                        m_target.name(), printable(error->file), error->line,
                                        printable(error->text)));
    }
  }

  // The file itself is compiled where there is one, so that it finds the files beside it.
  static std::string input_for(const Snippet& snippet) {
    std::string content;
    if (!S_ISREG(FileStamp::of(snippet.name).mode) ||
        read_file(snippet.name, content, k_largest_input) != 0 || content != snippet.source ||
        snippet.name.starts_with("/dev/") || snippet.name.starts_with("/proc/")) {
      return "-";
    }
    return snippet.name.starts_with('/') ? snippet.name : "./" + snippet.name;
  }

  [[nodiscard]] ClangRun compile(const Snippet& snippet, bool with_headers) const {
    Workspace workspace(snippet.flags);
    std::erase_if(workspace.flags(), saves_temporaries);
    // A __device__ function that no kernel calls would be dropped unchecked.
    const Strings own{"-mllvm", "-amdgpu-internalize-symbols=false", input_for(snippet)};
    return workspace.run(m_clang,
                         hip_arguments(m_target, m_wave64) + object_arguments() +
                             (with_headers ? Strings() : Strings{"-nogpuinc"}) + hip_keywords() +
                             own,
                         snippet.source);
  }

  const Clang& m_clang;
  const Target& m_target;
  bool m_wave64;
  const Snippet& m_snippet;
};

} // namespace

std::vector<Result<Compilation>> judge_flags(const Clang& clang, const Target& target, bool wave64,
                                             const Strings& flags) {
  std::vector<Result<ClangRun>> runs(flags.size() + 2, ClangRun());
  in_parallel(runs.size(), most_compilers(), [&](size_t at) {
    runs[at] = at < flags.size() ? attempt([&] {
      return try_flag(clang, target, wave64, split_command_line(flags[at]));
    })
                                 : run_control(clang, target, wave64, at == flags.size());
  });
  const std::vector<CompilerMessage>& usual = runs[flags.size()].value().messages;
  const auto verdict_of = [&usual](ClangRun run) {
    std::erase_if(run.messages, [&usual](const CompilerMessage& message) {
      return std::ranges::count(usual, message) > 0;
    });
    // The back end repeats a warning for each function.
    run.messages.erase(std::ranges::unique(run.messages).begin(), run.messages.end());
    using enum Compilation::Outcome;
    const auto unless_refused =
        std::ranges::any_of(run.messages, says_ignored) ? ignored : accepted;
    return Compilation{run.succeeded() ? unless_refused : refused, false, std::move(run.messages)};
  };
  return transformed(std::span(runs).first(flags.size()),
                     [&](const Result<ClangRun>& run) { return run.map(verdict_of); });
}

Compilation judge_snippet(const Clang& clang, const Target& target, bool wave64,
                          const Snippet& snippet) {
  return SnippetJudge(clang, target, wave64, snippet).run();
}

} // namespace libcaps
