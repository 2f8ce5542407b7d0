#pragma once

#include "engine/provider.hpp"
#include "engine/toolchains.hpp"

namespace libcaps {

// It serves one call, on one thread.
class ToolchainProvider final : public Provider {
public:
  ToolchainProvider(std::shared_ptr<Session> session, Toolchains& toolchains)
      : m_session(std::move(session)), m_toolchains(toolchains) {}

  const Description& description() override;
  std::string path() override { return m_session->toolchain().path; }
  api::Toolchain identity() override;
  std::vector<Target> all_targets() override;
  std::vector<Result<Values>> values(std::span<const Target> targets) override;
  Constants constants(const Target& target) override;
  Answers existence(std::span<const Target> targets, const Strings& mnemonics, int wave) override;
  std::vector<Result<InstructionSet>> instruction_sets(std::span<const Target> targets,
                                                       bool (*filter)(std::string_view)) override;
  Answers ask(std::span<const Question> questions) override;
  Provider& compiler() override;
  BuiltinNames builtin_names() override;
  BuiltinAnswers builtins(std::span<const Target> targets, int wave, const Strings& names,
                          bool with_calls) override;
  std::vector<Result<Macros>> macros(std::span<const Target> targets, int wave) override;

private:
  Error unsupported(const std::string& processor);

  std::shared_ptr<Session> m_session;
  Toolchains& m_toolchains;
  std::optional<Description> m_description;
  std::unique_ptr<ToolchainProvider> m_compiler;
  Sessions m_installed; // found when an error first needs them
};

} // namespace libcaps
