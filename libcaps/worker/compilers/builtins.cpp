// __has_builtin gives the front end's verdict. The calls that pass are compiled many to a run,
// where the back end may still refuse one and end the run. A refusal counts only if the call was
// alone.
#include "compilers/builtins.hpp"

#include "catalogue/builtins.hpp"
#include "parallel.hpp"
#include "toolchain/compiler.hpp"

#include <algorithm>
#include <array>
#include <atomic>

namespace libcaps {
namespace {

using Outcome = BuiltinVerdict::Outcome;
using CallBatch = std::vector<size_t>; // places in the list of calls

constexpr size_t k_largest_batch = 160;

// With more calls than this, a run that only asks the front end saves more than it costs.
constexpr size_t k_most_calls_unfiltered = 32;

// Nobody has checked that 0 suits the immediates of a builtin that is newer than our list.
constexpr std::array k_other_immediates{1, 4};

std::set<std::string_view> kernels_in(std::string_view object) {
  std::set<std::string_view> names;
  for (size_t at = 0; (at = object.find(k_kernel_prefix, at)) != std::string_view::npos; ++at) {
    const std::string_view rest = object.substr(at);
    const std::string_view name = leading_word(rest);
    if (rest.substr(name.size()).starts_with(".kd")) {
      names.insert(name);
    }
  }
  return names;
}

// Drops the lead-in, "error in backend: " or "<unknown>:0:0: in function call_x void (ptr): ", and
// the addresses and operands of a node that cannot be selected, which differ from run to run.
std::string back_end_words(std::string words) {
  for (const std::string_view end : {"error in backend: ", "): "}) {
    if (const size_t at = words.find(end); at != std::string::npos) {
      words.erase(0, at + end.size());
      break;
    }
  }
  if (const size_t node = words.find(": 0x"); node != std::string::npos) {
    words.erase(node, words.find(':', node + 1) - node);
    words.resize(std::min({words.size(), words.find('<'), words.find(" 0x")}));
  }
  return words.substr(0, 300);
}

class BuiltinJudge {
public:
  BuiltinJudge(const Clang& clang, const Target& target, bool wave64, const Calls& calls)
      : m_clang(clang), m_target(target), m_arguments(bare_hip_arguments(target, wave64)),
        m_calls(calls), m_verdicts(calls.size(), BuiltinVerdict()) {}

  std::vector<Result<BuiltinVerdict>> run() {
    const Strings likely_refused = builtins_likely_refused(m_target.processor);
    CallBatch others;
    std::vector<CallBatch> suspects;
    for (size_t index = 0; index < m_calls.size(); ++index) {
      if (!m_calls[index]->signature) {
        continue;
      }
      if (std::ranges::binary_search(likely_refused, m_calls[index]->name)) {
        suspects.push_back({index});
      } else {
        others.push_back(index);
      }
    }
    // There is a batch even if all are suspects, so that the controls do not wait for those.
    if (!others.empty() || !suspects.empty()) {
      in_parallel(2, most_compilers(),
                  [&](size_t part) { judge_all(part == 0 ? batches_of(others) : suspects); });
    }
    if (m_has_refused) {
      require_object();
    }
    return std::move(m_verdicts);
  }

private:
  // No batch waits for another. Clang::run() limits how many compilers run at once.
  void judge_all(const std::vector<CallBatch>& batches) {
    in_parallel(batches.size(), most_compilers(), [&](size_t at) {
      std::vector<CallBatch> left = judge(batches[at]);
      std::erase(left, CallBatch());
      judge_all(left);
    });
  }

  std::vector<CallBatch> batches_of(CallBatch calls) {
    if (calls.size() > k_most_calls_unfiltered) {
      calls = past_front_end(calls, compile(calls, {"-E"}, std::nullopt));
    }
    std::vector<CallBatch> batches((calls.size() / k_largest_batch) + 1);
    for (size_t at = 0; at < calls.size(); ++at) {
      batches[at * batches.size() / calls.size()].push_back(calls[at]);
    }
    return batches;
  }

  // Each call's lines are in a file of its name, so that the compiler's messages say whose they
  // are. With no `immediate` the kernels are left out.
  [[nodiscard]] ClangRun compile(const CallBatch& batch, const Strings& action,
                                 std::optional<int> immediate) const {
    const auto guarded = [](std::string_view name, std::string_view kernel) {
      return fmt::format(
          "#line 1 \"{0}\"\n#if __has_builtin({0})\n{1}#else\n#warning lacking\n#endif\n", name,
          kernel);
    };
    std::string source = fmt::format(
        "#ifndef {}\n#error the target was ignored\n#endif\n{}"
        "extern \"C\" __attribute__((global)) void {}() {{ __builtin_amdgcn_s_sleep(1); }}\n{}",
        target_macro(m_target), k_vector_aliases, k_good_control, guarded(k_bad_control, ""));
    for (const size_t index : batch) {
      source += guarded(m_calls[index]->name, immediate ? m_calls[index]->kernel(*immediate) : "");
    }
    return m_clang.run(m_arguments + action + Strings{"-ferror-limit=0", "-o", "-", "-"}, source);
  }

  // Settles the calls that the front end refused in this run, and returns the others.
  CallBatch past_front_end(const CallBatch& batch, const ClangRun& run) {
    std::set<std::string_view> refused;
    for (const CompilerMessage& message : run.messages) {
      // Before clang 15, __has_builtin ignored the target.
      if (message.text.starts_with("lacking") || contains(message.text, "needs target feature")) {
        refused.insert(message.file);
      }
      if (contains(message.text, "the target was ignored")) {
        throw failed_controls("it compiles for another target");
      }
    }
    if (!refused.contains(k_bad_control)) {
      throw failed_controls(run.succeeded() ? "it took a builtin that does not exist"
                                            : run.objection());
    }
    CallBatch rest;
    for (const size_t index : batch) {
      if (refused.contains(m_calls[index]->name)) {
        give_verdict(index, Outcome::front_end);
      } else {
        rest.push_back(index);
      }
    }
    return rest;
  }

  // Settles what one run can, and returns the batches that must still be run.
  std::vector<CallBatch> judge(const CallBatch& batch) {
    const Result<ClangRun> attempted =
        attempt([&] { return compile(batch, object_arguments(), 0); });
    if (attempted.error() != nullptr && batch.size() == 1) {
      m_verdicts[batch[0]] = *attempted.error();
      return {};
    }
    if (attempted.error() != nullptr && !batch.empty()) {
      require_object();
      return around_culprits(batch, {});
    }
    const ClangRun& run = attempted.value();
    const CallBatch rest = past_front_end(batch, run);
    if (run.succeeded()) {
      accept(rest, run, 0);
      return {};
    }
    if (batch.empty()) {
      throw failed_controls(run.objection());
    }
    if (batch.size() > 1) {
      std::vector<CallBatch> parts = around_culprits(rest, run);
      if (parts.size() == 2) { // no call was named, so the fault may be the compiler's own
        require_object();
      }
      return parts;
    }
    if (!rest.empty()) {
      judge_failed_alone(rest[0], run);
    }
    return {};
  }

  void require_object() {
    if (!m_has_made_object) {
      judge({});
    }
  }

  void accept(const CallBatch& batch, const ClangRun& run, int immediate) {
    const std::set<std::string_view> kernels = kernels_in(run.output);
    if (!is_gpu_object(run.output) || !kernels.contains(k_good_control) ||
        !std::ranges::all_of(
            batch, [&](size_t index) { return kernels.contains(m_calls[index]->kernel_name()); })) {
      throw failed_controls("it succeeded, but made no object with the kernels in it");
    }
    m_has_made_object = true;
    for (const size_t index : batch) {
      give_verdict(index, Outcome::object, "",
                   immediate != 0 ? m_calls[index]->source(immediate) : "");
    }
  }

  // Each call that the log names goes alone, between batches of the others. If it names none, the
  // batch is halved.
  [[nodiscard]] std::vector<CallBatch> around_culprits(const CallBatch& batch,
                                                       const ClangRun& run) const {
    std::set<std::string_view> named;
    for (const std::string_view word : split(run.log, " \n'@:")) {
      named.insert(word);
    }
    std::vector<CallBatch> parts(1);
    for (const size_t index : batch) {
      if (named.contains(m_calls[index]->kernel_name()) || named.contains(m_calls[index]->name)) {
        parts.insert(parts.end(), {CallBatch{index}, CallBatch()});
      } else {
        parts.back().push_back(index);
      }
    }
    const auto middle = batch.begin() + (std::ssize(batch) / 2);
    return parts.size() > 1
               ? parts
               : std::vector<CallBatch>{{batch.begin(), middle}, {middle, batch.end()}};
  }

  void judge_failed_alone(size_t index, const ClangRun& run) {
    const Call& call = *m_calls[index];
    if (!call.immediates.empty() && !is_listed_builtin(call.name)) {
      for (const int immediate : k_other_immediates) {
        if (const ClangRun other = compile({index}, object_arguments(), immediate);
            other.succeeded()) {
          return accept({index}, other, immediate);
        }
      }
    }
    // An ordinary error may be from either stage, so the front end is run by itself to tell. LLVM
    // may want a constant where clang does not, so a new builtin's call must pass the verifier too.
    Strings front_end{"-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"};
    bool is_back_end =
        run.died_in_back_end() || contains(run.log, "in function " + call.kernel_name());
    if (!is_listed_builtin(call.name)) {
      front_end.emplace_back("-fverify-intermediate-code");
    }
    if (is_back_end ? !is_listed_builtin(call.name) : run.finished() && !run.messages.empty()) {
      is_back_end = compile({index}, front_end, 0).succeeded();
    }
    if (is_back_end) {
      m_has_refused = true;
      give_verdict(index, Outcome::back_end, back_end_words(run.objection()));
    } else {
      m_verdicts[index] = m_clang.failure(
          fmt::format(
              "did not take the call that libcaps formed for {}, so it is not known whether "
              "{} has it: {}",
              call.name, m_target.name(), run.objection()),
          CAPS_NOT_KNOWN);
    }
  }

  void give_verdict(size_t index, Outcome outcome, std::string message = "",
                    std::string source = "") {
    const std::optional<Signature>& signature = m_calls[index]->signature;
    m_verdicts[index] = BuiltinVerdict{outcome, signature ? signature->text() : "",
                                       std::move(message), std::move(source)};
  }

  [[nodiscard]] Error failed_controls(std::string_view why) const {
    return m_clang.failure(fmt::format("cannot compile HIP for {}: {}", m_target.name(), why));
  }

  static constexpr std::string_view k_good_control = "call__control";
  static constexpr std::string_view k_bad_control = "__builtin_amdgcn_no_such_builtin";

  const Clang& m_clang;
  const Target& m_target;
  Strings m_arguments;
  const Calls& m_calls;
  std::vector<Result<BuiltinVerdict>> m_verdicts; // each is written by the one batch that has it
  std::atomic<bool> m_has_made_object = false;
  std::atomic<bool> m_has_refused = false;
};

} // namespace

std::vector<Result<BuiltinVerdict>> judge_builtins(const Clang& clang, const Target& target,
                                                   bool wave64, const Calls& calls) {
  return BuiltinJudge(clang, target, wave64, calls).run();
}

} // namespace libcaps
