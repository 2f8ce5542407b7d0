#include "engine/toolchain_provider.hpp"

#include "catalogue/builtins.hpp"
#include "support/lists.hpp"
#include "toolchain/compiler.hpp"

#include <map>

namespace libcaps {

const Description& ToolchainProvider::description() {
  return m_description ? *m_description : m_description.emplace(m_toolchains.describe(*m_session));
}

api::Toolchain ToolchainProvider::identity() {
  const Description& described = description();
  return {described.id, described.kind, path(), described.version,
          unless_empty(m_session->toolchain().launcher)};
}

std::vector<Target> ToolchainProvider::all_targets() {
  std::vector<Target> targets;
  for (const std::string& name : description().targets) {
    if (is_among_all(name)) {
      targets.push_back(parse_target(name));
    }
  }
  return targets;
}

std::vector<Result<Values>> ToolchainProvider::values(std::span<const Target> targets) {
  std::vector<Question> questions;
  for (const Target& target : targets) {
    questions.push_back({Question::Kind::probes, target.name()});
    if (takes_constants_from_toolchain(target.entry)) {
      questions.push_back({Question::Kind::constants, target.processor});
    }
  }
  const Answers answers = ask(questions);
  const Result<std::string> no_constants = std::string();
  std::vector<Result<Values>> results;
  auto answer = answers.begin();
  for (const Target& target : targets) {
    const auto& probes = *answer++;
    const auto& constants = takes_constants_from_toolchain(target.entry) ? *answer++ : no_constants;
    if (const Error* error = probes.error() != nullptr ? probes.error() : constants.error()) {
      results.emplace_back(*error);
    } else {
      results.emplace_back(derive(target.entry, decode_objections(probes.value()),
                                  decode_constants(constants.value())));
    }
  }
  return results;
}

Constants ToolchainProvider::constants(const Target& target) {
  const Question question{Question::Kind::constants, target.processor};
  return decode_constants(ask({&question, 1})[0].value());
}

Answers ToolchainProvider::existence(std::span<const Target> targets, const Strings& mnemonics,
                                     int wave) {
  const auto asked = transformed(targets, [wave](const Target& target) {
    return TargetAndWave{target.name(), target.needs_wave64(wave)};
  });
  return joined_by_target(ask(existence_questions(asked, mnemonics)), targets.size());
}

std::vector<Result<InstructionSet>>
ToolchainProvider::instruction_sets(std::span<const Target> targets,
                                    bool (*filter)(std::string_view)) {
  const Question table{Question::Kind::mnemonics};
  InstructionSet all = candidates_in(ask({&table, 1})[0].value());
  if (filter != nullptr) {
    std::erase_if(all.mnemonics, std::not_fn(filter));
  }
  const auto confirmed = [&all](const std::string& answer) {
    InstructionSet set{{}, all.is_complete};
    for (size_t index = 0; index < all.mnemonics.size(); ++index) {
      if (answer.at(index) == static_cast<char>(Existence::exists)) {
        set.mnemonics.push_back(all.mnemonics[index]);
      }
    }
    return set;
  };
  const Answers answers = filter != nullptr ? existence(targets, all.mnemonics, 0)
                                            : ask_each(Question::Kind::instruction_set, targets);
  return transformed(answers, [&](const auto& answer) { return answer.map(confirmed); });
}

Answers ToolchainProvider::ask(std::span<const Question> questions) {
  Answers answers = m_toolchains.ask(*m_session, questions);
  std::map<std::string, Error> explained;
  for (size_t index = 0; index < answers.size(); ++index) {
    const Error* error = answers[index].error();
    if (error != nullptr && error->status() == CAPS_UNSUPPORTED_TARGET) {
      const std::string& target = questions[index].target;
      if (!explained.contains(target)) {
        explained.emplace(target, unsupported(target.substr(0, target.find(':'))));
      }
      answers[index] = explained.at(target);
    }
  }
  return answers;
}

Provider& ToolchainProvider::compiler() {
  if (is_own_compiler(m_session->toolchain())) {
    return *this;
  }
  if (!m_compiler) {
    m_compiler =
        std::make_unique<ToolchainProvider>(m_toolchains.compiler_of(*m_session), m_toolchains);
  }
  return *m_compiler;
}

// Our own list stands in for the strings of a compiler that is hidden behind a wrapper.
BuiltinNames ToolchainProvider::builtin_names() {
  const Question question{Question::Kind::builtin_names};
  const std::string found = compiler().ask({&question, 1})[0].value();
  const auto names = split(found, " ");
  return {found.empty() ? listed_builtins() : Strings(names.begin(), names.end()), !found.empty()};
}

BuiltinAnswers ToolchainProvider::builtins(std::span<const Target> targets, int wave,
                                           const Strings& names, bool with_calls) {
  std::vector<Question> questions;
  for (const Target& target : targets) {
    const std::string target_name = target.name();
    const bool wave64 = target.needs_wave64(wave);
    for (const std::string& name : names) {
      questions.push_back({Question::Kind::builtin, target_name, wave64, name});
    }
  }
  for (const std::string& name : with_calls ? names : Strings()) {
    questions.push_back({Question::Kind::builtin_call, "", false, name});
  }
  const Answers answers = compiler().ask(questions);
  BuiltinAnswers result;
  result.verdicts.resize(targets.size());
  for (size_t index = 0; index < answers.size(); ++index) {
    if (const size_t target = index / names.size(); target < targets.size()) {
      result.verdicts[target].push_back(answers[index].map(BuiltinVerdict::decode));
    } else {
      result.calls.push_back(answers[index].map(BuiltinCall::decode));
    }
  }
  return result;
}

std::vector<Result<Macros>> ToolchainProvider::macros(std::span<const Target> targets, int wave) {
  const auto questions = transformed(targets, [&](const Target& target) {
    return Question{Question::Kind::macros, target.name(), target.needs_wave64(wave)};
  });
  return transformed(compiler().ask(questions),
                     [](const auto& answer) { return answer.map(decode_macros); });
}

Error ToolchainProvider::unsupported(const std::string& processor) {
  Strings knowing;
  if (m_installed.empty()) {
    m_installed = m_toolchains.all().value;
  }
  for (const auto& other : m_installed) {
    try {
      if (m_toolchains.describe(*other).knows(processor)) {
        knowing.push_back(other->toolchain().path);
      }
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): `toolchains` reports a broken one
    }
  }
  if (knowing.empty() && find_processor(processor) == nullptr) {
    return not_a_target(processor);
  }
  const Description& own = description();
  return {CAPS_UNSUPPORTED_TARGET,
          "{} {} ({}) does not know {}{}",
          own.kind,
          own.version,
          path(),
          processor,
          knowing.empty() ? ", and no installed toolchain does"
                          : "; these toolchains do: " + join(knowing, ", ")};
}

} // namespace libcaps
