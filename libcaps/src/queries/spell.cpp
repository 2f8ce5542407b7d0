#include "catalogue/spellings.hpp"
#include "model/pasted_text.hpp"
#include "queries.hpp"
#include "queries/assembly_input.hpp"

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

// What holds for every part of a source.
struct SpellingJob {
  Provider& provider;
  std::optional<Target> from;
  int wave = 0;
  SharedOptions options;
  bool judges_lines_alone = false; // otherwise a part is one source
};

// Builds the result from the parts, which must come in the order of the source.
class SpeltText {
public:
  SpeltText(std::string_view source, api::SpellResult& result)
      : m_source(source), m_result(result) {}

  void replace(size_t offset, size_t line, std::string_view original, const std::string& code) {
    m_result.text.append(m_source.substr(m_copied, offset - m_copied)).append(code);
    m_copied = offset + original.size();
    m_result.changes.push_back({static_cast<int64_t>(line), std::string(original), code});
  }

  void add_problem(size_t line, const IncludedLine& included, const std::string& reason) {
    if (m_lines.empty()) {
      m_lines = scan_source(m_source);
    }
    const api::SourcePlace place = place_of(m_lines, line, included);
    m_result.problems.push_back({place, with_paste_hint(reason, place.text.value_or(""))});
  }

  void finish() { m_result.text.append(m_source.substr(m_copied)); }

private:
  std::string_view m_source;
  api::SpellResult& m_result;
  std::vector<SourceLine> m_lines;
  size_t m_copied = 0;
};

class Speller {
public:
  Speller(const SpellingJob& job, Target target, const SourcePart& part)
      : m_job(job), m_target(std::move(target)), m_part(part), m_text(part.text),
        m_lines(scan_source(m_text)),
        m_alone(job.judges_lines_alone || std::ranges::all_of(m_lines, needs_no_context)) {
    for (size_t index = 0; index < m_lines.size(); ++index) {
      if (m_lines[index].kind == SourceLine::Kind::instruction) {
        m_candidates.push_back({index, std::string(m_lines[index].code)});
      }
    }
  }

  void run(SpeltText& spelt) {
    pass_over_missing_mnemonics();
    while (m_alone ? try_each_line() : try_whole_source()) {}
    for (const Candidate& candidate : m_candidates) {
      const std::string_view original = m_lines[candidate.index].code;
      if (candidate.code.empty()) {
        m_problems[candidate.index + 1] = candidate.objection;
      } else if (candidate.code != original) {
        spelt.replace(m_part.offset + static_cast<size_t>(original.data() - m_text.data()),
                      m_part.lines_before + candidate.index + 1, original, candidate.code);
      }
    }
    for (const auto& [line, reason] : m_problems) {
      spelt.add_problem(line == 0 ? 0 : m_part.lines_before + line, {}, reason);
    }
    for (const Diagnostic& error : m_included_errors) {
      spelt.add_problem(error.line, error.included, error.message);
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
        candidate.untried =
            other_spellings(candidate.code, m_target, m_job.from ? &*m_job.from : nullptr);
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

  // A feature can bring an instruction, and the provider knows only of the target's own.
  [[nodiscard]] std::string existence_of_each(const Strings& names) const {
    if (m_job.options->features.empty()) {
      return m_job.provider.existence({&m_target, 1}, names)[0].value();
    }
    const Question question{Question::Kind::existence, m_target.name(), false, join(names, " "),
                            m_job.options};
    return m_job.provider.ask({&question, 1})[0].value();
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
    const std::string answer = existence_of_each(names);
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
        questions.push_back(
            verdict_question(m_target, m_job.wave, candidate.code, false, m_job.options));
      }
    }
    const auto answers = m_job.provider.ask(questions);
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
    const Question question{Question::Kind::source, m_target.name(),
                            m_target.needs_wave64(m_job.wave), std::move(trial), m_job.options};
    m_problems.clear();
    m_included_errors.clear();
    for (const Diagnostic& diagnostic :
         Verdict::decode(m_job.provider.ask({&question, 1})[0].value()).diagnostics) {
      if (diagnostic.is_error && !diagnostic.included.file.empty()) {
        m_included_errors.push_back(diagnostic);
      } else if (diagnostic.is_error) {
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

  const SpellingJob& m_job;
  Target m_target;
  const SourcePart& m_part;
  std::string_view m_text;
  std::vector<SourceLine> m_lines;
  bool m_alone;
  std::vector<Candidate> m_candidates;
  std::map<std::string, const char*> m_missing; // mnemonics, with the assembler's words for each
  std::map<size_t, std::string> m_problems;     // by line number
  std::vector<Diagnostic> m_included_errors;    // only the source itself is respelt
};

} // namespace

Partial<api::SpellResult> run_spell(Context& context, const api::SpellRequest& request) {
  const int wave = requested_wave(request.wave, request.features);
  const Target target = context.one_target(request.target, wave);
  const auto from = request.from ? std::optional(context.one_target(*request.from)) : std::nullopt;
  if (request.source.has_value() == request.lines.has_value()) {
    throw Error(CAPS_BAD_INPUT, "give either lines or a file to respell");
  }
  if (request.source) {
    refuse_binary(*request.source, request.name);
  }
  std::string source = request.source ? *request.source : join(*request.lines, "\n") + "\n";
  const auto output = request.source ? read_pasted_tool_output(source) : std::nullopt;
  api::SpellResult result{{context.provider().identity()}, target.name()};
  const SpellingJob job{context.provider(), from, target.wave(wave),
                        assembler_options(request, true), request.lines.has_value()};
  SpeltText spelt(source, result);
  if (output) {
    ChosenParts chosen = parts_for(*output, from.value_or(target));
    for (const ChosenPart& each : chosen.parts) {
      Speller(job, target, *each.part).run(spelt);
    }
    result.set_aside = std::move(chosen.set_aside);
  } else {
    Speller(job, target, {.text = source}).run(spelt);
  }
  spelt.finish();
  return {std::move(result)};
}

} // namespace libcaps
