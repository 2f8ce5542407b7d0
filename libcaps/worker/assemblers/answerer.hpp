#pragma once

#include "assemblers/assembler.hpp"
#include "engine/job.hpp"

#include <atomic>
#include <mutex>
#include <set>

namespace libcaps {

// Answers jobs with one toolchain's assembler, from any number of threads.
class Answerer {
public:
  // Throws unless the files at `path` are those of the fingerprint, and those that get loaded.
  Answerer(const std::string& path, std::string_view fingerprint, const std::string& kind);

  [[nodiscard]] Backend backend() const { return m_toolchain.backend; }

  // One answer for each text of the job.
  Strings answer(const Job& job);

private:
  Description describe();
  std::string probe(const Target& target);
  Strings find_mnemonics(const Job& job);
  Strings judge_texts(const Job& job);

  Toolchain m_toolchain;
  std::unique_ptr<Assembler> m_assembler;
  std::vector<std::atomic<bool>> m_is_unknown_probe;
  std::mutex m_mutex;
  std::set<std::pair<std::string, bool>> m_controlled_modes;
};

} // namespace libcaps
