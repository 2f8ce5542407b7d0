#include "assemblers/job_runner.hpp"

#include "assemblers/checker.hpp"
#include "assemblers/constants.hpp"
#include "assemblers/features.hpp"
#include "assemblers/limits.hpp"
#include "assemblers/mnemonic_table.hpp"
#include "support/file.hpp"
#include "support/hash.hpp"

#include <algorithm>

namespace libcaps {
namespace {

std::string list_limits(Assembler& assembler, const Mode& mode) {
  std::string text = assembler.metadata(mode);
  for (const auto& [name, value] : measure_limits(assembler, mode)) {
    text += fmt::format("{} {}\n", name, value);
  }
  return text;
}

// When a mnemonic has no operands, the assembler's objection shows whether it exists.
Strings find_mnemonics(Checker checker, const Strings& lists) {
  const std::string all = join(lists, " ");
  const auto verdicts = checker.check_probes(split(all, " "));
  Strings answers;
  auto verdict = verdicts.begin();
  for (const std::string& list : lists) {
    for (char& letter : answers.emplace_back(split(list, " ").size(), ' ')) {
      letter = static_cast<char>(existence_of((verdict++)->objection()));
    }
  }
  return answers;
}

} // namespace

JobRunner::JobRunner(const std::string& path, std::string_view fingerprint)
    : m_toolchain(identify_toolchain(path)), m_is_unknown_probe(k_probes.size()) {
  if (m_toolchain.fingerprint != fingerprint) {
    throw toolchain_changed(m_toolchain);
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
  using Kind = Question::Kind;
  if (Question{job.kind}.is_for_compiler()) {
    return m_compiler.run(job);
  }
  const auto program = m_library ? nullptr : load_executable(m_toolchain, job.toolchain);
  Assembler& own = m_library ? *m_library : *program;
  const bool is_self_contained = job.toolchain.is_self_contained;
  const auto mode = [&job] {
    return Mode{parse_target(job.target), job.wave64, job.toolchain.triple_form,
                job.options.features};
  };
  Assembler& assembler = job.options.features.empty() ? own : with_features(own, mode(), job);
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
    return {run_probes(assembler, mode(), is_self_contained)};
  case Kind::existence:
    return find_mnemonics({assembler, mode()}, job.texts);
  case Kind::disassembly: {
    Strings codes(job.texts.size());
    std::ranges::transform(job.texts, codes.begin(), from_hex);
    return assembler.disassemble(mode(), codes);
  }
  default:
    return check_texts(assembler, mode(), job);
  }
}

// comgr's disassembler takes no features, and neither does its assembler before version 3. The
// libLLVM that comgr runs on does. comgr has only one thread, so loading that needs no lock.
Assembler& JobRunner::with_features(Assembler& assembler, const Mode& mode, const Job& job) {
  const bool is_comgr = backend() == Backend::comgr;
  if (!(is_comgr && job.kind == Question::Kind::disassembly) && takes_features(assembler, mode)) {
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

Strings JobRunner::check_texts(Assembler& assembler, const Mode& mode, const Job& job) {
  using Kind = Question::Kind;
  Checker checker(assembler, mode, job.options);
  if (job.texts.size() == 1) {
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
  const std::vector<std::string_view> texts(job.texts.begin(), job.texts.end());
  const bool encoding = job.kind == Kind::line_encoding || job.kind == Kind::source_encoding;
  Strings answers;
  for (const Verdict& verdict : checker.check_lines(texts, encoding)) {
    answers.push_back(verdict.encoded());
  }
  return answers;
}

} // namespace libcaps
