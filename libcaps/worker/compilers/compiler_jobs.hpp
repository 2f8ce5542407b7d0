#pragma once

#include "compilers/calls.hpp"
#include "engine/job.hpp"

namespace libcaps {

// Runs the jobs that go to a compiler, from any number of threads.
class CompilerJobs {
public:
  explicit CompilerJobs(const Toolchain& compiler) : m_compiler(compiler), m_clang(compiler.path) {}

  // Gives one answer for each text of the job. A failure takes the place of the answers it costs.
  Strings run(const Job& job);

private:
  Strings answer(const Job& job, CallFormer& former) const;
  [[nodiscard]] std::string list_macros(const Job& job) const;

  const Toolchain& m_compiler;
  Clang m_clang;
  CallFormer m_former{m_clang};
};

} // namespace libcaps
