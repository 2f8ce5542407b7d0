#include "catalogue/spellings.hpp"
#include "model/pasted_text.hpp"
#include "queries.hpp"
#include "queries/assembly_input.hpp"

#include <algorithm>
#include <unordered_map>

namespace libcaps {
namespace {

// The search for another spelling of an instruction.
struct Search {
  std::string code;          // the spelling now on trial; empty once all have failed
  Strings untried;           // the last is next
  std::string objection;     // to the instruction as it was written
  bool is_ambiguous = false; // then the objection is ours
};

// An instruction of the source.
struct Candidate {
  size_t line = 0;
  std::string_view original;
  std::unique_ptr<Search> search; // null until it is rejected

  [[nodiscard]] std::string_view code() const { return search ? search->code : original; }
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
      : m_source(source), m_result(result) {
    m_result.text.reserve(source.size());
  }

  void replace(size_t offset, size_t line, std::string_view original, const std::string& code) {
    m_result.text.append(m_source.substr(m_copied, offset - m_copied)).append(code);
    m_copied = offset + original.size();
    m_result.changes.push_back({static_cast<int64_t>(line), std::string(original), code});
  }

  void add_problem(size_t line, const IncludedLine& included, const std::string& reason) {
    if (m_lines.empty()) {
      m_lines = line_texts(m_source);
    }
    const api::SourcePlace place = place_of(m_lines, line, included);
    m_result.problems.push_back({place, with_paste_hint(reason, place.text.value_or(""))});
  }

  void finish() { m_result.text.append(m_source.substr(m_copied)); }

private:
  std::string_view m_source;
  api::SpellResult& m_result;
  std::vector<std::string_view> m_lines;
  size_t m_copied = 0;
};

class Speller {
public:
  Speller(const SpellingJob& job, Target target, const SourcePart& part, std::string_view text)
      : m_job(job), m_target(std::move(target)), m_part(part), m_text(text) {}

  void run(SpeltText& spelt) {
    size_t number = 0;
    bool is_alone = true;
    scan_source(m_text, [&](const SourceLine& line) {
      ++number;
      is_alone = is_alone && (m_job.judges_lines_alone || needs_no_context(line));
      if (line.kind == SourceLine::Kind::instruction) {
        m_candidates.push_back({number, line.code});
      }
    });
    if (is_alone) {
      for (std::span<Candidate> rest = m_candidates; !rest.empty();) {
        const std::span<Candidate> turn = rest.first(std::min(rest.size(), k_questions_per_turn));
        pass_over_missing_mnemonics(turn, true);
        try_each_line(turn);
        record(turn, spelt);
        rest = rest.subspan(turn.size());
      }
    } else {
      pass_over_missing_mnemonics(m_candidates, false);
      while (try_whole_source()) {}
      record(m_candidates, spelt);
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

  void record(std::span<Candidate> candidates, SpeltText& spelt) {
    for (Candidate& candidate : candidates) {
      const std::unique_ptr<Search> search = std::move(candidate.search);
      if (search && search->code.empty()) {
        m_problems[candidate.line] =
            search->is_ambiguous
                ? search->objection
                : fmt::format("no equivalent on {}: {}", m_target.name(), search->objection);
      } else if (search && search->code != candidate.original) {
        spelt.replace(m_part.offset +
                          static_cast<size_t>(candidate.original.data() - m_text.data()),
                      m_part.lines_before + candidate.line, candidate.original, search->code);
      }
    }
  }

  // Null unless the target is known to lack the mnemonic.
  [[nodiscard]] const char* objection_to_mnemonic(std::string_view code) const {
    const auto found = m_mnemonics.find(bare_mnemonic(code));
    return found != m_mnemonics.end() ? found->second : nullptr;
  }

  void advance(Candidate& candidate, std::string_view objection) {
    const bool is_first = !candidate.search;
    Search& search = *(is_first ? candidate.search = std::make_unique<Search>() : candidate.search);
    if (is_first) {
      try {
        search.untried =
            other_spellings(candidate.original, m_target, m_job.from ? &*m_job.from : nullptr);
        std::ranges::reverse(search.untried);
        search.objection = objection;
      } catch (const Error& ambiguity) {
        search.objection = ambiguity.what();
        search.is_ambiguous = true;
      }
    }
    search.code.clear();
    while (search.code.empty() && !search.untried.empty()) {
      if (objection_to_mnemonic(search.untried.back()) == nullptr) {
        search.code = std::move(search.untried.back());
      }
      search.untried.pop_back();
    }
  }

  // A feature can bring an instruction, and the provider knows only of the target's own.
  [[nodiscard]] std::string existence_of_each(const Strings& names) const {
    if (m_job.options->features.empty()) {
      return m_job.provider.existence({&m_target, 1}, names, 0)[0].value();
    }
    const Question question{Question::Kind::existence, m_target.name(), false, join(names, " "),
                            m_job.options};
    return m_job.provider.ask({&question, 1})[0].value();
  }

  // The assembler is slow to reject a mnemonic, and names no line inside a macro. So each distinct
  // one is asked about once, for the lines that are sure to be assembled as instructions. All are
  // if `is_certain` is empty.
  void pass_over_missing_mnemonics(std::span<Candidate> candidates, bool is_alone) {
    std::vector<const char**> objections; // for each candidate, its place in m_mnemonics
    Strings names;
    for (const Candidate& candidate : candidates) {
      const auto [entry, is_new] = m_mnemonics.try_emplace(bare_mnemonic(candidate.original));
      objections.push_back(&entry->second);
      if (is_new && is_mnemonic(entry->first)) {
        names.push_back(entry->first);
      }
    }
    std::ranges::sort(names);
    const std::string answer = names.empty() ? "" : existence_of_each(names);
    for (size_t index = 0; index < names.size(); ++index) {
      if (answer.at(index) != static_cast<char>(Existence::exists)) {
        const bool is_known = answer[index] == static_cast<char>(Existence::not_on_target);
        m_mnemonics[names[index]] =
            is_known ? "instruction not supported on this GPU" : "invalid instruction";
      }
    }
    std::vector<bool> is_certain; // worked out only if it is needed
    for (size_t index = 0; index < candidates.size(); ++index) {
      const char* objection = *objections[index];
      if (objection != nullptr && !is_alone && is_certain.empty()) {
        is_certain = certainly_assembled(scan_source(m_text));
      }
      if (objection != nullptr && (is_alone || is_certain[candidates[index].line - 1])) {
        advance(candidates[index], objection);
      }
    }
  }

  void try_each_line(std::span<Candidate> candidates) {
    std::vector<Candidate*> open;
    for (Candidate& candidate : candidates) {
      open.push_back(&candidate);
    }
    while (true) {
      std::erase_if(open,
                    [](const Candidate* each) { return each == nullptr || each->code().empty(); });
      if (open.empty()) {
        return;
      }
      std::vector<Question> questions;
      questions.reserve(open.size());
      for (const Candidate* candidate : open) {
        questions.push_back(
            verdict_question(m_target, m_job.wave, candidate->code(), false, m_job.options));
      }
      const Answers answers = m_job.provider.ask(questions);
      for (size_t index = 0; index < open.size(); ++index) {
        if (const Verdict verdict = Verdict::decode(answers[index].value()); verdict.accepted) {
          open[index] = nullptr;
        } else {
          advance(*open[index], verdict.objection());
        }
      }
    }
  }

  // Returns whether anything was rejected, and so has moved on to another spelling.
  bool try_whole_source() {
    std::string trial;
    trial.reserve(m_text.size());
    const char* copied = m_text.data();
    for (const Candidate& candidate : m_candidates) {
      if (candidate.search) {
        trial.append(copied, candidate.original.begin()).append(candidate.search->code);
        copied = candidate.original.end();
      }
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
      const auto problem = m_problems.find(candidate.line);
      if (problem != m_problems.end() && !candidate.code().empty()) {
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
  std::vector<Candidate> m_candidates;
  std::unordered_map<std::string, const char*> m_mnemonics; // the objection to each, or null
  std::map<size_t, std::string> m_problems;                 // by line number
  std::vector<Diagnostic> m_included_errors;                // only the source itself is respelt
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
  std::string own_text = request.lines ? join(*request.lines, "\n") + "\n" : "";
  std::string_view source = request.source ? *request.source : own_text;
  const auto output = request.source ? read_pasted_tool_output(source, own_text) : std::nullopt;
  api::SpellResult result{{context.provider().identity()}, target.name()};
  const SpellingJob job{context.provider(), from, target.wave(wave),
                        assembler_options(request, true), request.lines.has_value()};
  SpeltText spelt(source, result);
  if (output) {
    ChosenParts chosen = parts_for(*output, from.value_or(target));
    for (const ChosenPart& each : chosen.parts) {
      Speller(job, target, *each.part, each.part->text).run(spelt);
    }
    result.set_aside = std::move(chosen.set_aside);
  } else {
    Speller(job, target, {}, source).run(spelt);
  }
  spelt.finish();
  return {std::move(result)};
}

} // namespace libcaps
