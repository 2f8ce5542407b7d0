#pragma once

#include "assemblers/assembler.hpp"
#include "compilers/compiler_jobs.hpp"
#include "engine/job.hpp"

#include <atomic>
#include <mutex>
#include <set>

namespace libcaps {

// Runs jobs on one toolchain, from any number of threads. It remembers nothing that a wrapper
// said, because the compiler behind the wrapper may be replaced at any time.
class JobRunner {
public:
  // Throws unless the files at `path` match the fingerprint and are the ones that get loaded.
  JobRunner(const std::string& path, std::string_view fingerprint);

  [[nodiscard]] Backend backend() const { return m_toolchain.backend; }

  // Gives one answer for each text of the job.
  Strings run(const Job& job);

private:
  Strings run_on_program(const Job& job);
  Strings run_on(Assembler& own, const Job& job, bool may_remember = true);
  Assembler& with_features(Assembler& assembler, const Mode& mode, bool to_disassemble = false);
  Description describe(Assembler& assembler) const;
  std::string run_probes(Assembler& assembler, Mode mode, bool may_remember);
  std::vector<Verdict> check_texts(Assembler& assembler, const Mode& mode, const Job& job,
                                   std::span<const std::string_view> texts);
  Strings run_round_trips(Assembler& own, const Mode& mode, const Job& job);

  Toolchain m_toolchain;
  CompilerJobs m_compiler{m_toolchain};
  std::unique_ptr<Assembler> m_library;    // null if the toolchain is a program
  std::unique_ptr<Assembler> m_comgr_llvm; // comgr's own libLLVM, once a feature has needed it
  std::vector<std::atomic<bool>> m_is_unknown_probe;
  std::mutex m_mutex;

  // Whether a program's libLLVM gave the program's own answers, by the kind of job, its wave size,
  // and whether its target has wave32.
  struct Comparison {
    std::mutex mutex; // held while the two are compared
    std::optional<bool> agreed;
  };
  std::map<std::tuple<Question::Kind, bool, bool>, Comparison> m_comparisons;
  std::set<std::tuple<std::string, bool, Strings>> m_modes_that_passed_controls;
};

} // namespace libcaps
