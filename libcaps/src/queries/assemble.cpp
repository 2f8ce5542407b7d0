#include "model/pasted_text.hpp"
#include "queries.hpp"
#include "queries/assembly_input.hpp"

#include <deque>
#include <unordered_map>

namespace libcaps {
namespace {

constexpr size_t k_bytes_asked_together = size_t{32} << 20;

// Adds the verdict on a part of a file to that on the whole.
void add_part_verdict(Verdict& whole, Verdict part, size_t lines_before) {
  whole.accepted = whole.accepted && part.accepted;
  for (Diagnostic& diagnostic : part.diagnostics) {
    diagnostic.line += diagnostic.line > 0 && diagnostic.included.file.empty() ? lines_before : 0;
    whole.diagnostics.push_back(std::move(diagnostic));
  }
  part.encodings.for_each([&](Encoding encoding) {
    encoding.line += encoding.file.empty() ? lines_before : 0;
    whole.encodings.add(encoding);
  });
}

class AssembleQuery {
public:
  AssembleQuery(Provider& provider, const api::AssembleRequest& request, int wave)
      : m_provider(provider), m_request(request), m_wave(wave),
        m_encodes(request.verify || request.encoding),
        m_options(assembler_options(request, request.instructions)) {
    if (request.source && request.lines) {
      throw Error(CAPS_BAD_INPUT, "give lines or a file, not both");
    }
    if (request.source) {
      refuse_binary(*request.source, request.name);
      add_text(*request.source);
    } else if (request.lines) {
      for (const std::string& line : *request.lines) {
        add_text(line);
      }
    }
    if (m_texts.empty()) {
      throw Error(CAPS_BAD_INPUT, "there is nothing to assemble: give lines or a file");
    }
  }

  [[nodiscard]] size_t size() const { return m_texts.size(); }

  // Targets go to the worker together, to keep its threads busy, but not so many as to fill memory.
  Partial<api::AssembleResult> run(std::span<const Target> targets) {
    size_t bytes = 1;
    for (const std::string_view text : m_texts) {
      bytes += text.size() + sizeof(Question);
    }
    const size_t group = std::max<size_t>(1, k_bytes_asked_together / bytes);
    for (; !targets.empty(); targets = targets.subspan(std::min(group, targets.size()))) {
      run_group(targets.first(std::min(group, targets.size())));
    }
    m_result.value.toolchain = m_provider.identity();
    return std::move(m_result);
  }

private:
  void add_text(std::string_view text) {
    auto output = contains(text, "\n") || m_request.source
                      ? read_pasted_tool_output(text, m_edited.emplace_back())
                      : std::nullopt;
    if (output) {
      for (SourcePart& part : m_request.instructions ? output->parts : std::span<SourcePart>()) {
        part.text = without_target_directives(part.text);
      }
      m_tool_outputs.emplace(m_texts.size(), std::move(*output));
    } else if (m_request.instructions) {
      text = m_edited.emplace_back(without_target_directives(text));
    }
    m_texts.push_back(text);
  }

  [[nodiscard]] Question question_on(const Target& target, std::string_view text) const {
    return verdict_question(target, m_wave, text, m_encodes, m_options);
  }

  void run_group(std::span<const Target> targets) {
    std::vector<Question> questions;
    questions.reserve(targets.size() * m_texts.size());
    std::vector<Result<ChosenParts>> choices; // for each target and tool's output
    for (const Target& target : targets) {
      for (size_t index = 0; index < m_texts.size(); ++index) {
        const auto output = m_tool_outputs.find(index);
        if (output == m_tool_outputs.end()) {
          questions.push_back(question_on(target, m_texts[index]));
          continue;
        }
        choices.push_back(attempt([&] { return parts_for(output->second, target); }));
        if (choices.back().error() == nullptr) {
          for (const ChosenPart& chosen : choices.back().value().parts) {
            questions.push_back(question_on(chosen.target, chosen.part->text));
          }
        }
      }
    }
    const Answers answers = m_provider.ask(std::exchange(questions, {}));
    auto answer = answers.begin();
    auto choice = choices.begin();
    for (const Target& target : targets) {
      std::vector<api::Verdict>& verdicts = m_result.value.targets[target.name()];
      verdicts.reserve(m_texts.size());
      for (size_t index = 0; index < m_texts.size(); ++index) {
        const std::string_view text = m_texts[index];
        if (m_tool_outputs.contains(index)) {
          verdicts.push_back(verdict_on_parts(text, *choice++, answer));
        } else if (const Result<std::string>& one = *answer++; one.error() != nullptr) {
          verdicts.push_back(no_verdict_on(text, *one.error()));
        } else {
          verdicts.push_back(verdict_on(text, Verdict::decode(one.value())));
        }
      }
      if (m_request.verify) {
        verify(target, verdicts);
      }
      if (m_result.errors.empty()) {
        warn_if_lenient(m_provider, target, m_wave, m_options, m_result.warnings);
      }
    }
  }

  [[nodiscard]] std::string name_of(std::string_view text) const {
    return std::string(m_request.source ? m_request.name : text);
  }

  api::Verdict no_verdict_on(std::string_view text, const Error& error) {
    add_error(m_result.errors, error);
    return {.source = name_of(text), .error = error.what()};
  }

  // Takes an answer for each part.
  api::Verdict verdict_on_parts(std::string_view text, const Result<ChosenParts>& choice,
                                Answers::const_iterator& answer) {
    const Error* error = choice.error();
    if (error != nullptr) {
      return no_verdict_on(text, *error);
    }
    Verdict whole{true, {}, {}};
    for (const ChosenPart& chosen : choice.value().parts) {
      if (const Result<std::string>& one = *answer++; one.error() != nullptr) {
        error = one.error();
      } else {
        add_part_verdict(whole, Verdict::decode(one.value()), chosen.part->lines_before);
      }
    }
    api::Verdict result =
        error != nullptr ? no_verdict_on(text, *error) : verdict_on(text, std::move(whole));
    result.set_aside = choice.value().set_aside;
    return result;
  }

  [[nodiscard]] api::Verdict verdict_on(std::string_view text, Verdict verdict) const {
    api::Verdict result{name_of(text)};
    result.accepted = verdict.accepted;
    if (verdict.diagnostics.empty() && !m_encodes) {
      return result;
    }
    const std::vector<std::string_view> lines = line_texts(text);
    for (Diagnostic& diagnostic : verdict.diagnostics) {
      api::SourcePlace place = place_of(lines, diagnostic.line, diagnostic.included);
      std::string message = with_paste_hint(std::move(diagnostic.message), place.text.value_or(""));
      result.diagnostics.push_back(
          {std::move(place), diagnostic.is_error ? "error" : "warning", std::move(message)});
    }
    if (m_encodes) {
      result.encodings.emplace().reserve(verdict.encodings.size());
      verdict.encodings.for_each([&](const Encoding& encoding) {
        api::SourcePlace place = place_of(lines, encoding.line,
                                          {std::string(encoding.file), std::string(encoding.text)});
        result.encodings->push_back({static_cast<int64_t>(encoding.line),
                                     std::move(place.text).value_or(""),
                                     std::string(encoding.bytes), std::move(place.file)});
      });
    }
    return result;
  }

  // Asks once about each distinct encoding.
  void verify(const Target& target, std::vector<api::Verdict>& verdicts) {
    std::unordered_map<std::string_view, size_t>
        asked; // the place of the bytes among the questions
    std::vector<Question> questions;
    std::vector<std::pair<api::Encoding*, size_t>> waiting;
    const auto ask = [&] {
      const Answers answers = m_provider.ask(questions);
      for (const auto& [encoding, place] : waiting) {
        add_round_trip(*encoding, answers[place]);
      }
      asked.clear();
      questions.clear();
      waiting.clear();
    };
    const Question question{Question::Kind::round_trip, target.name(), target.needs_wave64(m_wave),
                            "", m_options};
    for (api::Verdict& verdict : verdicts) {
      for (api::Encoding& encoding :
           verdict.encodings ? *verdict.encodings : std::span<api::Encoding>()) {
        const auto [place, is_new] = asked.try_emplace(encoding.bytes, questions.size());
        waiting.emplace_back(&encoding, place->second);
        if (is_new) {
          questions.emplace_back(question).text = encoding.bytes;
        }
        if (questions.size() == k_questions_per_turn) {
          ask();
        }
      }
    }
    ask();
  }

  void add_round_trip(api::Encoding& encoding, const Result<std::string>& answer) {
    if (const Error* error = answer.error()) {
      add_error(m_result.errors, *error);
      encoding.survives.emplace(std::nullopt);
      return;
    }
    RoundTrip trip = RoundTrip::decode(answer.value());
    encoding.disassembly = std::move(trip.disassembly);
    encoding.problem = unless_empty(trip.problem);
    encoding.survives.emplace(!encoding.problem);
  }

  Provider& m_provider;
  const api::AssembleRequest& m_request;
  int m_wave;
  bool m_encodes;
  SharedOptions m_options;
  std::vector<std::string_view> m_texts; // views of the request, or of m_edited
  std::deque<std::string> m_edited;
  std::map<size_t, ToolOutput> m_tool_outputs; // by the index of the text
  Partial<api::AssembleResult> m_result;
};

} // namespace

Partial<api::AssembleResult> run_assemble(Context& context, const api::AssembleRequest& request) {
  const int wave = requested_wave(request.wave, request.features);
  const auto targets = context.targets(request.targets, wave);
  AssembleQuery query(context.provider(), request, wave);
  context.limit_work(query.size(), "lines", targets);
  return query.run(targets);
}

} // namespace libcaps
