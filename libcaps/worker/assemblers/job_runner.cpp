#include "assemblers/job_runner.hpp"

#include "assemblers/checker.hpp"
#include "assemblers/constants.hpp"
#include "assemblers/features.hpp"
#include "assemblers/limits.hpp"
#include "assemblers/mnemonic_table.hpp"
#include "support/file.hpp"
#include "support/hash.hpp"

#include <algorithm>
#include <future>
#include <unistd.h>

namespace libcaps {
namespace {

// With fewer jobs, loading a program's library and comparing the two would save nothing.
constexpr size_t k_fewest_jobs_for_library = 8;

// A program and its library find some faults at different stages, such as that of "s_branch 1f",
// and then word them differently. The library names no line for those.
bool has_unplaced_diagnostic(const std::string& answer) {
  return std::ranges::count(Verdict::decode(answer).diagnostics, 0, &Diagnostic::line) > 0;
}

std::string list_limits(Assembler& assembler, const Mode& mode) {
  std::string text = assembler.metadata(mode);
  for (const auto& [name, value] : measure_limits(assembler, mode)) {
    text += fmt::format("{} {}\n", name, value);
  }
  return text;
}

// When a mnemonic has no operands, the assembler's objection shows whether it exists.
Strings find_mnemonics(Assembler& assembler, const Mode& mode, const Strings& lists) {
  const std::string all = join(lists, " ");
  const auto verdicts = Checker(assembler, mode).check_probes(split(all, " "));
  Strings answers;
  auto verdict = verdicts.begin();
  for (const std::string& list : lists) {
    for (char& letter : answers.emplace_back(split(list, " ").size(), ' ')) {
      const std::string_view objection = (verdict++)->objection();
      const bool needs_wave32 = mode.wave64 && contains(objection, "requires wavesize");
      letter = static_cast<char>(needs_wave32 ? Existence::not_on_target : existence_of(objection));
    }
  }
  return answers;
}

// Empty if the verdict on the disassembly of some bytes gives those bytes again.
std::string problem_with(const Verdict& again, std::string_view bytes) {
  if (!again.accepted) {
    return fmt::format("its disassembly is rejected: {}", again.objection());
  }
  std::string_view second;
  again.encodings.for_each([&second](const Encoding& encoding) { second = encoding.bytes; });
  return second == bytes ? "" : fmt::format("its disassembly assembles to {}", second);
}

} // namespace

JobRunner::JobRunner(const std::string& path, std::string_view fingerprint)
    : m_toolchain(identify_toolchain(path)), m_is_unknown_probe(k_probes.size()) {
  if (m_toolchain.fingerprint != fingerprint) {
    throw toolchain_changed(m_toolchain);
  }
  // clang looks at the working folder, which may have stalled. A job that needs it names it, and a
  // wrapper may choose its compiler by it.
  if (!m_toolchain.may_be_wrapper()) {
    std::ignore = chdir("/");
  }
  if (backend() != Backend::executable) {
    m_library = backend() == Backend::comgr ? load_comgr(m_toolchain.path)
                                            : load_llvm_library(m_toolchain.path);
  }
  for (const std::string& library : m_library
                                        ? m_library->loaded_libraries()
                                        : load_executable(m_toolchain, {})->loaded_libraries()) {
    if (is_assembling_library(library) &&
        std::ranges::count(m_toolchain.files, FileStamp::of(library), &ToolchainFile::stamp) == 0) {
      throw Error(CAPS_NO_TOOLCHAIN, "{} loaded {}, which is not among the files that identify it",
                  path, library);
    }
  }
}

Strings JobRunner::run(const Job& job) {
  if (Question{job.kind}.is_for_compiler()) {
    return m_compiler.run(job);
  }
  return m_library ? run_on(*m_library, job) : run_on_program(job);
}

// A launch takes twenty times as long as the assembling in it. So in a round of many jobs, the
// first of each sort goes both to the program and to the libLLVM in which the program assembles. If
// the two give the same answers, word for word, the other jobs go to that library.
Strings JobRunner::run_on_program(const Job& job) {
  using Kind = Question::Kind;
  const auto program = load_executable(m_toolchain, job.toolchain);
  const bool is_plain = job.kind == Kind::probes || job.kind == Kind::existence ||
                        job.kind == Kind::limits || job.kind == Kind::line;
  if (!is_plain || job.round_size < k_fewest_jobs_for_library || !job.toolchain.is_self_contained ||
      m_toolchain.llvm_library() == nullptr || job.options.affect_plain_lines()) {
    return run_on(*program, job);
  }
  std::unique_lock lock(m_mutex);
  Comparison& comparison =
      m_comparisons[{job.kind, job.wave64, parse_target(job.target).has_wave(32)}];
  lock.unlock();
  const auto load = [&] { return load_program_library(m_toolchain, job.toolchain); };
  const auto ask_library = [&]() -> std::optional<Strings> {
    const auto library = load();
    const auto answers =
        attempt([&] { return library ? run_on(*library, job, false) : Strings(); });
    return library && answers.error() == nullptr ? std::optional(answers.value()) : std::nullopt;
  };
  std::unique_lock comparing(comparison.mutex);
  if (!comparison.agreed.has_value()) {
    const auto loading = std::async(load); // while the program runs
    Strings answers = run_on(*program, job);
    loading.wait();
    comparison.agreed = ask_library() == answers;
    return answers;
  }
  const bool agreed = *comparison.agreed;
  comparing.unlock();
  std::optional<Strings> answers = agreed ? ask_library() : std::nullopt;
  if (!answers ||
      (job.kind == Kind::line && std::ranges::any_of(*answers, has_unplaced_diagnostic))) {
    return run_on(*program, job);
  }
  return std::move(*answers);
}

Strings JobRunner::run_on(Assembler& own, const Job& job, bool may_remember) {
  using Kind = Question::Kind;
  const bool is_self_contained = job.toolchain.is_self_contained;
  const auto mode = [&job] {
    return Mode{parse_target(job.target), job.wave64, job.toolchain.triple_form,
                job.options.features};
  };
  Assembler& assembler = job.options.features.empty() ? own : with_features(own, mode());
  switch (job.kind) {
  case Kind::description:
    return {describe(assembler).encoded()};
  case Kind::mnemonics: // a table in a wrapper's own files is not that of the assembler it runs
    return {is_self_contained ? join(read_mnemonic_table(m_toolchain), " ") : ""};
  case Kind::limits:
    return {list_limits(assembler, mode())};
  case Kind::constants:
    return {encode_constants(derive_constants(assembler, job.toolchain, job.target))};
  case Kind::probes:
    return {run_probes(assembler, mode(), may_remember && is_self_contained)};
  case Kind::existence:
    return find_mnemonics(assembler, mode(), job.texts);
  case Kind::round_trip:
    return run_round_trips(own, mode(), job);
  default:
    Strings answers;
    const std::vector<std::string_view> texts(job.texts.begin(), job.texts.end());
    for (const Verdict& verdict : check_texts(assembler, mode(), job, texts)) {
      answers.push_back(verdict.encoded());
    }
    return answers;
  }
}

// comgr's disassembler takes no features, and neither does its assembler before version 3. The
// libLLVM that comgr runs on does. comgr has only one thread, so loading that needs no lock.
Assembler& JobRunner::with_features(Assembler& assembler, const Mode& mode, bool to_disassemble) {
  const bool is_comgr = backend() == Backend::comgr;
  if (mode.extra_features.empty() ||
      (!(is_comgr && to_disassemble) && takes_features(assembler, mode))) {
    return assembler;
  }
  if (const ToolchainFile* file = m_toolchain.llvm_library(); is_comgr && file != nullptr) {
    if (!m_comgr_llvm) {
      m_comgr_llvm = load_llvm_library(file->path, true);
    }
    if (takes_features(*m_comgr_llvm, mode)) {
      return *m_comgr_llvm;
    }
  }
  throw Error(CAPS_NOT_KNOWN, "{} cannot be given features; name its clang, llvm-mc or libLLVM",
              m_toolchain.path);
}

Description JobRunner::describe(Assembler& assembler) const {
  Description description = assembler.describe();
  if (description.targets.empty()) {
    throw Error(CAPS_TOOLCHAIN_FAILED, "lists no AMD GPU targets");
  }
  std::string identity = description.kind;
  for (const ToolchainFile& file : m_toolchain.files) {
    identity +=
        " " + (file.build_id.empty() ? digest(MappedFile(file.path).bytes()) : file.build_id);
  }
  description.id = digest(identity).substr(0, 16);
  return description;
}

// The assembler calls a mnemonic invalid only if no GPU has it, and then searches all its tables
// for a similar one. A few such probes take half of a target's time, so the result is remembered
// and they are skipped on the other targets.
std::string JobRunner::run_probes(Assembler& assembler, Mode mode, bool may_remember) {
  Strings objections(k_probes.size(), std::string(k_unknown_mnemonic));
  for (const bool wave64 : {true, false}) {
    std::vector<std::string_view> sources;
    std::vector<size_t> indexes;
    for (size_t index = 0; index < k_probes.size(); ++index) {
      if ((k_probes[index].wave64 && mode.target.has_wave(32)) == wave64 &&
          !m_is_unknown_probe[index]) {
        sources.push_back(k_probes[index].source);
        indexes.push_back(index);
      }
    }
    if (sources.empty()) {
      continue;
    }
    mode.wave64 = wave64;
    const auto verdicts = Checker(assembler, mode).check_probes(sources);
    for (size_t at = 0; at < indexes.size(); ++at) {
      if (verdicts[at].objection().starts_with(k_unknown_mnemonic)) {
        m_is_unknown_probe[indexes[at]] = may_remember && !contains(sources[at], "\n");
      } else {
        objections[indexes[at]] = verdicts[at].objection();
      }
    }
  }
  return encode_objections(objections);
}

// The texts must be plain lines, unless there is only one.
std::vector<Verdict> JobRunner::check_texts(Assembler& assembler, const Mode& mode, const Job& job,
                                            std::span<const std::string_view> texts) {
  using Kind = Question::Kind;
  Checker checker(assembler, mode, job.options);
  if (texts.size() == 1) {
    // A single text is assembled without controls, so they get a run of their own. A loaded library
    // cannot change, and needs that run only once for each mode.
    const std::tuple key(job.target, job.wave64, mode.extra_features);
    std::unique_lock lock(m_mutex);
    if (!m_modes_that_passed_controls.contains(key)) {
      lock.unlock();
      checker.check_controls();
      lock.lock();
      if (m_library) {
        m_modes_that_passed_controls.insert(key);
      }
    }
  }
  return checker.check_lines(texts, job.kind != Kind::line && job.kind != Kind::source);
}

// The text may come back spelt otherwise, but the bytes must be the same.
Strings JobRunner::run_round_trips(Assembler& own, const Mode& mode, const Job& job) {
  Strings codes(job.texts.size());
  std::ranges::transform(job.texts, codes.begin(), from_hex);
  const Strings texts = with_features(own, mode, true).disassemble(mode, codes);
  std::vector<std::string_view> plain;
  std::vector<bool> is_plain;
  for (const std::string& text : texts) {
    const auto line = plain_line(text);
    is_plain.push_back(line.has_value());
    if (line) {
      plain.push_back(*line);
    }
  }
  Assembler& assembler = with_features(own, mode);
  auto verdicts = plain.empty() ? std::vector<Verdict>() : check_texts(assembler, mode, job, plain);
  auto next = verdicts.begin();
  Strings answers;
  for (size_t index = 0; index < texts.size(); ++index) {
    RoundTrip trip{texts[index], "its bytes do not disassemble as one instruction"};
    if (const std::string_view text = texts[index]; !text.empty()) {
      const Verdict again =
          is_plain[index] ? std::move(*next++) : check_texts(assembler, mode, job, {&text, 1})[0];
      trip.problem = problem_with(again, job.texts[index]);
    }
    answers.push_back(trip.encoded());
  }
  return answers;
}

} // namespace libcaps
