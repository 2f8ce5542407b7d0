#pragma once

#include "engine/provider.hpp"
#include "engine/toolchains.hpp"

namespace libcaps {

class ToolchainProvider final : public Provider {
public:
  ToolchainProvider(std::shared_ptr<Session> session, Toolchains& others, Reach reach)
      : m_session(std::move(session)), m_others(others), m_reach(reach) {}

  Description description() override { return m_session->description(m_reach); }
  std::string path() override { return m_session->toolchain().path; }
  std::vector<Target> all_targets() override;
  std::vector<Result<Values>> values(std::span<const Target> targets) override;
  std::vector<Result<std::string>> existence(std::span<const Target> targets,
                                             const Strings& mnemonics) override;
  std::vector<Result<InstructionSet>> instruction_sets(std::span<const Target> targets,
                                                       bool (*filter)(std::string_view)) override;
  std::vector<Result<std::string>> ask(std::span<const Question> questions) override;

private:
  // Calls `visit` for each other toolchain, and passes over those that are broken.
  void for_each_other(const std::function<void(Session&)>& visit);
  InstructionSet candidates();
  Error unsupported(const std::string& processor,
                    const std::vector<std::pair<std::string, Description>>& others);

  std::shared_ptr<Session> m_session;
  Toolchains& m_others;
  Reach m_reach;
};

// The values that follow from an answer to the catalogue's probes.
Values values_from(const Target& target, std::string_view probes_answer);

} // namespace libcaps
