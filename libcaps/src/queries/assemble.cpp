#include "queries/assemble.hpp"

#include "queries.hpp"

namespace libcaps {
namespace {

constexpr size_t k_longest_echo = 1000; // of a line, beside each of its diagnostics
constexpr size_t k_bytes_asked_together = size_t{32} << 20;

class AssembleQuery {
public:
  AssembleQuery(Provider& provider, const api::AssembleRequest& request)
      : m_provider(provider), m_request(request), m_wave(static_cast<int>(request.wave)),
        m_encodes(request.verify || request.encoding),
        m_texts(request.source ? Strings{*request.source} : request.lines.value_or(Strings())) {
    if (request.source && request.lines) {
      throw Error(CAPS_BAD_INPUT, "give lines or a file, not both");
    }
    if (m_texts.empty()) {
      throw Error(CAPS_BAD_INPUT, "there is nothing to assemble: give lines or a file");
    }
    if (request.instructions) {
      for (std::string& text : m_texts) {
        text = without_target_directives(text);
      }
    }
  }

  [[nodiscard]] size_t size() const { return m_texts.size(); }

  // Targets go to the worker together, to keep its threads busy, but not so many as to fill memory.
  Partial<api::AssembleResult> run(std::span<const Target> targets) {
    size_t bytes = 1;
    for (const std::string& text : m_texts) {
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
  void run_group(std::span<const Target> targets) {
    std::vector<Question> questions;
    questions.reserve(targets.size() * m_texts.size());
    for (const Target& target : targets) {
      for (const std::string& text : m_texts) {
        questions.push_back(verdict_question(target, m_wave, text, m_encodes));
      }
    }
    const Answers answers = m_provider.ask(questions);
    auto answer = answers.begin();
    for (const Target& target : targets) {
      std::vector<api::Verdict>& verdicts = m_result.value.targets[target.name()];
      verdicts.reserve(m_texts.size());
      for (const std::string& text : m_texts) {
        verdicts.push_back(verdict_on(text, *answer++));
      }
      if (m_request.verify) {
        verify(target, verdicts);
      }
      warn_if_lenient(target);
    }
  }

  api::Verdict verdict_on(const std::string& text, const Result<std::string>& answer) {
    api::Verdict result{m_request.source ? m_request.name : text};
    if (const Error* error = answer.error()) {
      add_error(m_result.errors, *error);
      result.error = error->what();
      return result;
    }
    Verdict verdict = Verdict::decode(answer.value());
    result.accepted = verdict.accepted;
    if (verdict.diagnostics.empty() && !m_encodes) {
      return result;
    }
    const std::vector<SourceLine> lines = scan_source(text);
    for (Diagnostic& diagnostic : verdict.diagnostics) {
      result.diagnostics.push_back({place_in(lines, diagnostic.line),
                                    diagnostic.is_error ? "error" : "warning",
                                    std::move(diagnostic.message)});
    }
    if (m_encodes) {
      result.encodings.emplace().reserve(verdict.encodings.size());
      for (Encoding& encoding : verdict.encodings) {
        result.encodings->push_back({static_cast<int64_t>(encoding.line),
                                     place_in(lines, encoding.line).text.value_or(""),
                                     std::move(encoding.bytes)});
      }
    }
    return result;
  }

  // Disassembles each distinct encoding and assembles the result. The text may come back spelt
  // otherwise, but the bytes must be the same.
  void verify(const Target& target, std::vector<api::Verdict>& verdicts) {
    std::map<std::string_view, std::vector<api::Encoding*>> by_bytes;
    for (api::Verdict& verdict : verdicts) {
      if (verdict.encodings) {
        for (api::Encoding& encoding : *verdict.encodings) {
          by_bytes[encoding.bytes].push_back(&encoding);
        }
      }
    }
    const bool wave64 = target.needs_wave64(m_wave);
    std::vector<Question> questions;
    questions.reserve(by_bytes.size());
    for (const auto& [bytes, uses] : by_bytes) {
      questions.push_back({Question::Kind::disassembly, target.name(), wave64, std::string(bytes)});
    }
    const Answers texts = m_provider.ask(questions);
    for (size_t index = 0; index < texts.size(); ++index) {
      const bool has_text = texts[index].error() == nullptr && !texts[index].value().empty();
      questions[index] =
          verdict_question(target, m_wave, has_text ? texts[index].value() : "s_nop 0", true);
    }
    const Answers again = m_provider.ask(questions);
    size_t index = 0;
    for (const auto& [bytes, uses] : by_bytes) {
      for (api::Encoding* encoding : uses) {
        add_round_trip(*encoding, texts[index], again[index]);
      }
      ++index;
    }
  }

  void add_round_trip(api::Encoding& encoding, const Result<std::string>& text,
                      const Result<std::string>& again) {
    if (const Error* error = text.error() != nullptr ? text.error() : again.error()) {
      add_error(m_result.errors, *error);
      encoding.survives.emplace(std::nullopt);
      return;
    }
    const Verdict verdict = Verdict::decode(again.value());
    const std::string second = verdict.encodings.empty() ? "" : verdict.encodings[0].bytes;
    encoding.disassembly = text.value();
    if (text.value().empty()) {
      encoding.problem = "its bytes do not disassemble as one instruction";
    } else if (!verdict.accepted) {
      encoding.problem = fmt::format("its disassembly is rejected: {}", verdict.objection());
    } else if (second != encoding.bytes) {
      encoding.problem = "its disassembly assembles to " + second;
    }
    encoding.survives.emplace(!encoding.problem);
  }

  void warn_if_lenient(const Target& target) {
    if (!target.needs_wave64(m_wave) || !m_result.errors.empty() || !m_result.warnings.empty()) {
      return;
    }
    const Question wave32_only = verdict_question(target, m_wave, "v_cmp_eq_u32 vcc_lo, v0, v1");
    const auto answer = m_provider.ask({&wave32_only, 1})[0];
    if (answer.error() == nullptr && Verdict::decode(answer.value()).accepted) {
      m_result.warnings.emplace_back("in wave64 this toolchain also accepts wave32 operands; its "
                                     "libLLVM or llvm-mc does not");
    }
  }

  Provider& m_provider;
  const api::AssembleRequest& m_request;
  int m_wave;
  bool m_encodes;
  Strings m_texts;
  Partial<api::AssembleResult> m_result;
};

} // namespace

api::SourcePlace place_in(const std::vector<SourceLine>& lines, size_t number) {
  if (number == 0 || number > lines.size()) {
    return {};
  }
  return {number, std::string(trim(lines[number - 1].text).substr(0, k_longest_echo))};
}

Partial<api::AssembleResult> run_assemble(Context& context, const api::AssembleRequest& request) {
  const auto targets = context.targets(request.targets, static_cast<int>(request.wave));
  AssembleQuery query(context.provider(), request);
  context.limit_work(query.size(), "lines", targets);
  return query.run(targets);
}

} // namespace libcaps
