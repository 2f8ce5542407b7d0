#include "assemblers/answerer.hpp"

#include "assemblers/judge.hpp"
#include "assemblers/limits.hpp"
#include "assemblers/mnemonic_table.hpp"
#include "support/file.hpp"
#include "support/hash.hpp"

#include <algorithm>

namespace libcaps {
namespace {

std::unique_ptr<Assembler> load_assembler(const Toolchain& toolchain, const std::string& kind) {
  switch (toolchain.backend) {
  case Backend::comgr:
    return load_comgr(toolchain.path);
  case Backend::llvm_library:
    return load_llvm_library(toolchain.path);
  default:
    return load_executable(toolchain, kind);
  }
}

} // namespace

Answerer::Answerer(const std::string& path, std::string_view fingerprint, const std::string& kind)
    : m_toolchain(identify_toolchain(path)), m_is_unknown_probe(k_probes.size()) {
  if (m_toolchain.fingerprint != fingerprint) {
    throw toolchain_changed(m_toolchain);
  }
  m_assembler = load_assembler(m_toolchain, kind);
  for (const std::string& library : m_assembler->loaded_libraries()) {
    if (is_assembling_library(library) &&
        std::ranges::count(m_toolchain.files, FileStamp::of(library), &ToolchainFile::stamp) == 0) {
      throw Error(CAPS_NO_TOOLCHAIN, "{} loaded {}, which is not among the files that identify it",
                  path, library);
    }
  }
}

Strings Answerer::answer(const Job& job) {
  using Kind = Question::Kind;
  switch (job.kind) {
  case Kind::description:
    return {describe().encoded()};
  case Kind::mnemonics:
    return {join(read_mnemonic_table(m_toolchain), " ")};
  case Kind::limits:
    return {measure_limits(*m_assembler, parse_target(job.target))};
  case Kind::probes:
    return {probe(parse_target(job.target))};
  case Kind::existence:
    return find_mnemonics(job);
  case Kind::disassembly: {
    Strings codes(job.texts.size());
    std::ranges::transform(job.texts, codes.begin(), from_hex);
    return m_assembler->disassemble({parse_target(job.target), job.wave64}, codes);
  }
  default:
    return judge_texts(job);
  }
}

Description Answerer::describe() {
  Description description = m_assembler->describe();
  if (description.targets.empty()) {
    throw Error(CAPS_TOOLCHAIN_FAILED, "lists no AMD GPU targets");
  }
  std::string identity = description.kind;
  bool links_llvm = false;
  for (const ToolchainFile& file : m_toolchain.files) {
    identity +=
        " " + (file.build_id.empty() ? digest(MappedFile(file.path).bytes()) : file.build_id);
    links_llvm = links_llvm || base_name(file.path).starts_with("libLLVM");
  }
  description.id = digest(identity).substr(0, 16);
  description.is_self_contained = m_toolchain.backend != Backend::executable || links_llvm ||
                                  !read_mnemonic_table(m_toolchain).empty();
  return description;
}

// The assembler calls a mnemonic invalid only if no GPU has it, and then searches all its tables
// for a near one. A few such probes take half of a target's time, so each is put to it only once.
std::string Answerer::probe(const Target& target) {
  Strings objections(k_probes.size(), std::string(k_unknown_mnemonic));
  for (const bool wave64 : {true, false}) {
    std::vector<std::string_view> sources;
    std::vector<size_t> indexes;
    for (size_t index = 0; index < k_probes.size(); ++index) {
      if ((k_probes[index].wave64 && target.has_wave(32)) == wave64 && !m_is_unknown_probe[index]) {
        sources.push_back(k_probes[index].source);
        indexes.push_back(index);
      }
    }
    const auto verdicts = sources.empty() ? std::vector<Verdict>()
                                          : Judge(*m_assembler, {target, wave64}).trusted(sources);
    for (size_t at = 0; at < indexes.size(); ++at) {
      if (verdicts[at].objection().starts_with(k_unknown_mnemonic)) {
        m_is_unknown_probe[indexes[at]] = !contains(sources[at], "\n");
      } else {
        objections[indexes[at]] = verdicts[at].objection();
      }
    }
  }
  return encode_objections(objections);
}

Strings Answerer::find_mnemonics(const Job& job) {
  const std::string all = join(job.texts, " ");
  const auto verdicts =
      Judge(*m_assembler, {parse_target(job.target), job.wave64}).trusted(split(all, " "));
  Strings answers;
  auto verdict = verdicts.begin();
  for (const std::string& text : job.texts) {
    for (char& letter : answers.emplace_back(split(text, " ").size(), ' ')) {
      letter = static_cast<char>(existence_of((verdict++)->objection()));
    }
  }
  return answers;
}

Strings Answerer::judge_texts(const Job& job) {
  using Kind = Question::Kind;
  Judge judge(*m_assembler, {parse_target(job.target), job.wave64});
  if (job.texts.size() == 1) {
    // A text alone has no controls in it. A loaded library cannot change, so there once will do.
    const std::pair mode(job.target, job.wave64);
    std::unique_lock lock(m_mutex);
    if (m_toolchain.backend == Backend::executable || !m_controlled_modes.contains(mode)) {
      lock.unlock();
      judge.check_controls();
      lock.lock();
      m_controlled_modes.insert(mode);
    }
  }
  const std::vector<std::string_view> texts(job.texts.begin(), job.texts.end());
  const bool encoding = job.kind == Kind::line_encoding || job.kind == Kind::source_encoding;
  Strings answers;
  for (const Verdict& verdict : judge.lines(texts, encoding)) {
    answers.push_back(verdict.encoded());
  }
  return answers;
}

} // namespace libcaps
