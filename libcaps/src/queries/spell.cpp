#include "catalogue/spellings.hpp"
#include "model/source.hpp"
#include "queries/operations.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

namespace libcaps {
namespace {

// An instruction, and the way through its spellings.
struct Spot {
  size_t index = 0; // of its line
  std::string code; // the spelling now on trial; empty once all have failed
  Strings untried;  // the last is next
  bool is_doubted = false;
  bool is_settled = false; // accepted on its own, which no later trial can change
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
        m_spots.push_back({index, std::string(m_lines[index].code)});
      }
    }
  }

  void run(Json& result) {
    pass_over_missing_mnemonics();
    while (m_alone ? try_each_line() : try_whole_source()) {}
    std::string text;
    const char* copied = m_text.data();
    Json changes = Json::array();
    for (const Spot& spot : m_spots) {
      const std::string_view original = m_lines[spot.index].code;
      if (spot.code.empty()) {
        m_problems[spot.index + 1] = spot.objection;
      } else if (spot.code != original) {
        text.append(copied, original.begin()).append(spot.code);
        copied = original.end();
        changes.push_back({{"line", spot.index + 1}, {"from", original}, {"to", spot.code}});
      }
    }
    result["text"] = text.append(copied, m_text.end());
    result["changes"] = std::move(changes);
    Json& problems = result["problems"] = Json::array();
    for (const auto& [line, reason] : m_problems) {
      const bool exists = line > 0 && line <= m_lines.size();
      problems.push_back({{"line", exists ? Json(line) : Json()},
                          {"text", exists ? Json(trim(m_lines[line - 1].text)) : Json()},
                          {"reason", reason}});
    }
  }

private:
  static bool needs_no_context(const SourceLine& line) {
    const bool has_no_label = trim({line.text.begin(), line.code.begin()}).empty();
    return line.kind == SourceLine::Kind::instruction
               ? has_no_label && plain_line(line.code)
               : line.kind == SourceLine::Kind::blank && !contains(line.text, ":");
  }

  void advance(Spot& spot, std::string_view objection) {
    if (!std::exchange(spot.is_doubted, true)) {
      spot.objection = fmt::format("no equivalent on {}: {}", m_target.name(), objection);
      try {
        spot.untried = other_spellings(spot.code, m_target, m_from ? &*m_from : nullptr);
        std::ranges::reverse(spot.untried);
      } catch (const Error& ambiguity) {
        spot.objection = ambiguity.what();
      }
    }
    spot.code.clear();
    while (spot.code.empty() && !spot.untried.empty()) {
      if (!m_missing.contains(bare_mnemonic(spot.untried.back()))) {
        spot.code = std::move(spot.untried.back());
      }
      spot.untried.pop_back();
    }
  }

  // The assembler is slow to reject a mnemonic, and names no line inside a macro. So each distinct
  // one is asked about once, for the lines that are sure to be assembled as instructions.
  void pass_over_missing_mnemonics() {
    const std::vector<bool> is_certain = certainly_assembled(m_lines);
    std::set<std::string> distinct;
    for (const Spot& spot : m_spots) {
      if (std::string name = bare_mnemonic(spot.code); is_mnemonic(name)) {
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
    for (Spot& spot : m_spots) {
      const auto missing = m_missing.find(bare_mnemonic(spot.code));
      if (missing != m_missing.end() && (m_alone || is_certain[spot.index])) {
        advance(spot, missing->second);
      }
    }
  }

  // Each returns whether anything was rejected, and so has moved on to another spelling.
  bool try_each_line() {
    std::vector<Spot*> asked;
    std::vector<Question> questions;
    for (Spot& spot : m_spots) {
      if (!spot.is_settled && !spot.code.empty()) {
        asked.push_back(&spot);
        questions.push_back(verdict_question(m_target, m_wave, spot.code));
      }
    }
    const auto answers = m_provider.ask(questions);
    for (size_t index = 0; index < asked.size(); ++index) {
      const Verdict verdict = Verdict::decode(answers[index].value());
      asked[index]->is_settled = verdict.accepted;
      if (!verdict.accepted) {
        advance(*asked[index], verdict.objection());
      }
    }
    return !asked.empty();
  }

  bool try_whole_source() {
    std::string trial;
    const char* copied = m_text.data();
    for (const Spot& spot : m_spots) {
      trial.append(copied, m_lines[spot.index].code.begin()).append(spot.code);
      copied = m_lines[spot.index].code.end();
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
    for (Spot& spot : m_spots) {
      const auto problem = m_problems.find(spot.index + 1);
      if (problem != m_problems.end() && !spot.code.empty()) {
        advance(spot, problem->second);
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
  std::vector<Spot> m_spots;
  std::map<std::string, const char*> m_missing; // mnemonics, with the assembler's words for each
  std::map<size_t, std::string> m_problems;     // by line number
};

} // namespace

Json operations::spell(Context& context, const Arguments& arguments) {
  const Target target = context.one_target(arguments.with("target").text("target"));
  const int wave = target.wave(static_cast<int>(arguments.number("wave")));
  std::optional<Target> from;
  if (arguments.has("from")) {
    from = context.one_target(arguments.text("from"));
  }
  if (arguments.has("source") == arguments.has("lines")) {
    throw Error(CAPS_BAD_INPUT, "give either lines or a file to respell");
  }
  const bool are_lines = arguments.has("lines");
  const std::string lines = join(arguments.texts("lines"), "\n") + "\n";
  Json result;
  Speller(context.provider(), target, from, wave, are_lines ? lines : arguments.text("source"),
          are_lines)
      .run(result);
  result.update(context.new_result());
  result["target"] = target.name();
  return result;
}

} // namespace libcaps
