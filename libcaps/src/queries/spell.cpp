#include "catalogue/spellings.hpp"
#include "model/source.hpp"
#include "queries.hpp"
#include "queries/assemble.hpp"

#include <algorithm>
#include <set>

namespace libcaps {
namespace {

// An instruction of the source, with the spellings that are left to try.
struct Candidate {
  size_t index = 0; // of its line
  std::string code; // the spelling now on trial; empty once all have failed
  Strings untried;  // the last is next
  bool was_rejected = false;
  bool is_accepted = false; // on its own, which no later trial can change
  std::string objection;
};

class Speller {
public:
  // With `alone`, each line is judged by itself; else the text is one source.
  Speller(Provider& provider, Target target, std::optional<Target> from, int wave,
          std::string_view text, bool alone)
      : m_provider(provider), m_target(std::move(target)), m_from(std::move(from)), m_wave(wave),
        m_text(text), m_lines(scan_source(text)),
        m_alone(alone || std::ranges::all_of(m_lines, needs_no_context)) {
    for (size_t index = 0; index < m_lines.size(); ++index) {
      if (m_lines[index].kind == SourceLine::Kind::instruction) {
        m_candidates.push_back({index, std::string(m_lines[index].code)});
      }
    }
  }

  void run(api::SpellResult& result) {
    pass_over_missing_mnemonics();
    while (m_alone ? try_each_line() : try_whole_source()) {}
    const char* copied = m_text.data();
    for (const Candidate& candidate : m_candidates) {
      const std::string_view original = m_lines[candidate.index].code;
      if (candidate.code.empty()) {
        m_problems[candidate.index + 1] = candidate.objection;
      } else if (candidate.code != original) {
        result.text.append(copied, original.begin()).append(candidate.code);
        copied = original.end();
        result.changes.push_back(
            {static_cast<int64_t>(candidate.index) + 1, std::string(original), candidate.code});
      }
    }
    result.text.append(copied, m_text.end());
    for (const auto& [line, reason] : m_problems) {
      result.problems.push_back({place_in(m_lines, line), reason});
    }
  }

private:
  static bool needs_no_context(const SourceLine& line) {
    const bool has_no_label = trim({line.text.begin(), line.code.begin()}).empty();
    return line.kind == SourceLine::Kind::instruction
               ? has_no_label && plain_line(line.code)
               : line.kind == SourceLine::Kind::blank && !contains(line.text, ":");
  }

  void advance(Candidate& candidate, std::string_view objection) {
    if (!std::exchange(candidate.was_rejected, true)) {
      candidate.objection = fmt::format("no equivalent on {}: {}", m_target.name(), objection);
      try {
        candidate.untried = other_spellings(candidate.code, m_target, m_from ? &*m_from : nullptr);
        std::ranges::reverse(candidate.untried);
      } catch (const Error& ambiguity) {
        candidate.objection = ambiguity.what();
      }
    }
    candidate.code.clear();
    while (candidate.code.empty() && !candidate.untried.empty()) {
      if (!m_missing.contains(bare_mnemonic(candidate.untried.back()))) {
        candidate.code = std::move(candidate.untried.back());
      }
      candidate.untried.pop_back();
    }
  }

  // The assembler is slow to reject a mnemonic, and names no line inside a macro. So each distinct
  // one is asked about once, for the lines that are sure to be assembled as instructions.
  void pass_over_missing_mnemonics() {
    const std::vector<bool> is_certain = certainly_assembled(m_lines);
    std::set<std::string> distinct;
    for (const Candidate& candidate : m_candidates) {
      if (std::string name = bare_mnemonic(candidate.code); is_mnemonic(name)) {
        distinct.insert(std::move(name));
      }
    }
    const Strings names(distinct.begin(), distinct.end());
    const std::string answer = m_provider.existence({&m_target, 1}, names)[0].value();
    for (size_t index = 0; index < names.size(); ++index) {
      if (answer.at(index) != static_cast<char>(Existence::exists)) {
        const bool is_known = answer[index] == static_cast<char>(Existence::not_on_target);
        m_missing[names[index]] =
            is_known ? "instruction not supported on this GPU" : "invalid instruction";
      }
    }
    for (Candidate& candidate : m_candidates) {
      const auto missing = m_missing.find(bare_mnemonic(candidate.code));
      if (missing != m_missing.end() && (m_alone || is_certain[candidate.index])) {
        advance(candidate, missing->second);
      }
    }
  }

  // Each returns whether anything was rejected, and so has moved on to another spelling.
  bool try_each_line() {
    std::vector<Candidate*> asked;
    std::vector<Question> questions;
    for (Candidate& candidate : m_candidates) {
      if (!candidate.is_accepted && !candidate.code.empty()) {
        asked.push_back(&candidate);
        questions.push_back(verdict_question(m_target, m_wave, candidate.code));
      }
    }
    const auto answers = m_provider.ask(questions);
    for (size_t index = 0; index < asked.size(); ++index) {
      const Verdict verdict = Verdict::decode(answers[index].value());
      asked[index]->is_accepted = verdict.accepted;
      if (!verdict.accepted) {
        advance(*asked[index], verdict.objection());
      }
    }
    return !asked.empty();
  }

  bool try_whole_source() {
    std::string trial;
    const char* copied = m_text.data();
    for (const Candidate& candidate : m_candidates) {
      trial.append(copied, m_lines[candidate.index].code.begin()).append(candidate.code);
      copied = m_lines[candidate.index].code.end();
    }
    trial = without_target_directives(trial.append(copied, m_text.end()));
    const Question question{Question::Kind::source, m_target.name(), m_target.needs_wave64(m_wave),
                            std::move(trial)};
    m_problems.clear();
    for (const Diagnostic& diagnostic :
         Verdict::decode(m_provider.ask({&question, 1})[0].value()).diagnostics) {
      if (diagnostic.is_error) {
        m_problems.emplace(diagnostic.line, diagnostic.message);
      }
    }
    bool moved = false;
    for (Candidate& candidate : m_candidates) {
      const auto problem = m_problems.find(candidate.index + 1);
      if (problem != m_problems.end() && !candidate.code.empty()) {
        advance(candidate, problem->second);
        moved = true;
      }
    }
    return moved;
  }

  Provider& m_provider;
  Target m_target;
  std::optional<Target> m_from;
  int m_wave;
  std::string_view m_text;
  std::vector<SourceLine> m_lines;
  bool m_alone;
  std::vector<Candidate> m_candidates;
  std::map<std::string, const char*> m_missing; // mnemonics, with the assembler's words for each
  std::map<size_t, std::string> m_problems;     // by line number
};

} // namespace

Partial<api::SpellResult> run_spell(Context& context, const api::SpellRequest& request) {
  const int wave = static_cast<int>(request.wave);
  const Target target = context.one_target(request.target, wave);
  const auto from = request.from ? std::optional(context.one_target(*request.from)) : std::nullopt;
  if (request.source.has_value() == request.lines.has_value()) {
    throw Error(CAPS_BAD_INPUT, "give either lines or a file to respell");
  }
  const std::string lines = request.lines ? join(*request.lines, "\n") + "\n" : "";
  api::SpellResult result{{context.provider().identity()}, target.name()};
  Speller(context.provider(), target, from, target.wave(wave),
          request.source ? *request.source : lines, request.lines.has_value())
      .run(result);
  return {std::move(result)};
}

} // namespace libcaps
