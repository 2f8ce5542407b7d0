#include "engine/toolchain_provider.hpp"

#include "catalogue/spellings.hpp"

#include <algorithm>
#include <map>

namespace libcaps {

Values values_from(const Target& target, std::string_view probes_answer) {
  return derive(target.entry, decode_objections(probes_answer));
}

std::vector<Target> ToolchainProvider::all_targets() {
  std::vector<Target> targets;
  for (const std::string& name : description().targets) {
    if (const Processor* entry = find_processor(name); entry != nullptr && entry->members.empty()) {
      targets.push_back({name, {}, {}, entry});
    }
  }
  return targets;
}

std::vector<Result<Values>> ToolchainProvider::values(std::span<const Target> targets) {
  std::vector<Result<Values>> results;
  for (const Result<std::string>& answer : ask_each(Question::Kind::probes, targets)) {
    const Target& target = targets[results.size()];
    results.push_back(answer.map([&](const auto& text) { return values_from(target, text); }));
  }
  return results;
}

std::vector<Result<std::string>> ToolchainProvider::existence(std::span<const Target> targets,
                                                              const Strings& mnemonics) {
  Strings groups;
  for (std::span rest(mnemonics); !rest.empty();) {
    const size_t count = std::min(rest.size(), k_mnemonics_per_question);
    groups.push_back(join(rest.first(count), " "));
    rest = rest.subspan(count);
  }
  std::vector<Question> questions;
  for (const Target& target : targets) {
    for (const std::string& group : groups) {
      questions.push_back({Question::Kind::existence, target.name(), false, group});
    }
  }
  const auto answers = ask(questions);
  std::vector<Result<std::string>> results(targets.size(), std::string());
  for (size_t index = 0; index < answers.size(); ++index) {
    Result<std::string>& result = results[index / groups.size()];
    if (result.error() == nullptr) {
      result = answers[index].map([&](const auto& more) { return result.value() + more; });
    }
  }
  return results;
}

InstructionSet ToolchainProvider::candidates() {
  InstructionSet set;
  const auto add_table_of = [&](Session& session) {
    const Question question{Question::Kind::mnemonics};
    const std::string table = session.ask({&question, 1}, m_reach)[0].value();
    for (const std::string_view name : split(table, " ")) {
      set.mnemonics.emplace_back(name);
    }
  };
  add_table_of(*m_session);
  if (set.mnemonics.empty()) {
    set.is_complete = false;
    for_each_other(add_table_of);
  }
  if (set.mnemonics.empty()) {
    throw Error(CAPS_NOT_KNOWN,
                "neither {} nor any installed toolchain shows its table of instructions; name the "
                "assembler itself, or ask for names with `has`",
                path());
  }
  std::ranges::move(all_spelt_names(), std::back_inserter(set.mnemonics));
  std::ranges::sort(set.mnemonics);
  set.mnemonics.erase(std::ranges::unique(set.mnemonics).begin(), set.mnemonics.end());
  return set;
}

std::vector<Result<InstructionSet>>
ToolchainProvider::instruction_sets(std::span<const Target> targets,
                                    bool (*filter)(std::string_view)) {
  InstructionSet all = candidates();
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
  std::vector<Result<InstructionSet>> sets;
  for (const Result<std::string>& answer : existence(targets, all.mnemonics)) {
    sets.push_back(answer.map(confirmed));
  }
  return sets;
}

std::vector<Result<std::string>> ToolchainProvider::ask(std::span<const Question> questions) {
  auto answers = m_session->ask(questions, m_reach);
  std::vector<std::pair<std::string, Description>> others;
  std::map<std::string, Error> explained;
  for (size_t index = 0; index < answers.size(); ++index) {
    const Error* error = answers[index].error();
    if (error == nullptr || error->status() != CAPS_UNSUPPORTED_TARGET) {
      continue;
    }
    if (explained.empty()) {
      for_each_other([&](Session& other) {
        others.emplace_back(other.toolchain().path, other.description(m_reach));
      });
    }
    const std::string& target = questions[index].target;
    if (!explained.contains(target)) {
      explained.emplace(target, unsupported(target.substr(0, target.find(':')), others));
    }
    answers[index] = explained.at(target);
  }
  return answers;
}

Error ToolchainProvider::unsupported(
    const std::string& processor, const std::vector<std::pair<std::string, Description>>& others) {
  Strings knowers;
  for (const auto& [other_path, other] : others) {
    if (other.knows(processor)) {
      knowers.push_back(other_path);
    }
  }
  if (knowers.empty() && find_processor(processor) == nullptr) {
    return not_a_target(processor);
  }
  const Description own = description();
  return Error(CAPS_UNSUPPORTED_TARGET, "{} {} ({}) does not know {}{}", own.kind, own.version,
               path(), processor,
               knowers.empty() ? ", and no installed toolchain does"
                               : "; these toolchains do: " + join(knowers, ", "));
}

void ToolchainProvider::for_each_other(const std::function<void(Session&)>& visit) {
  for (const auto& other : m_others.all()) {
    try {
      if (other->toolchain().fingerprint != m_session->toolchain().fingerprint) {
        visit(*other);
      }
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): `toolchains` reports it
    }
  }
}

} // namespace libcaps
