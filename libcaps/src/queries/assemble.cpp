#include "model/source.hpp"
#include "queries/operations.hpp"

#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

constexpr size_t k_longest_echo = 1000; // of a line, beside each of its diagnostics

class Assembling {
public:
  Assembling(Provider& provider, const Arguments& arguments, Json& result)
      : m_provider(provider), m_result(result), m_wave(static_cast<int>(arguments.number("wave"))),
        m_verifies(arguments.flag("verify")), m_encodes(m_verifies || arguments.flag("encoding")),
        m_is_file(arguments.has("source")),
        m_texts(m_is_file ? Strings{arguments.text("source")} : arguments.texts("lines")),
        m_name(arguments.text("name")) {
    if (m_is_file && arguments.has("lines")) {
      throw Error(CAPS_BAD_INPUT, "give lines or a file, not both");
    }
    if (m_texts.empty()) {
      throw Error(CAPS_BAD_INPUT, "there is nothing to assemble: give lines or a file");
    }
    if (arguments.flag("instructions")) {
      for (std::string& text : m_texts) {
        text = without_target_directives(text);
      }
    }
  }

  [[nodiscard]] size_t size() const { return m_texts.size(); }

  // Targets go to the worker together, to keep its threads busy, but not so many as to fill memory.
  void run(std::span<const Target> targets) {
    size_t bytes = 1;
    for (const std::string& text : m_texts) {
      bytes += text.size() + sizeof(Question);
    }
    const size_t group = std::max<size_t>(1, (size_t{32} << 20) / bytes);
    for (; !targets.empty(); targets = targets.subspan(std::min(group, targets.size()))) {
      run_group(targets.first(std::min(group, targets.size())));
    }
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
    const auto answers = m_provider.ask(questions);
    auto answer = answers.begin();
    for (const Target& target : targets) {
      Json entries = Json::array();
      for (const std::string& text : m_texts) {
        entries.push_back(entry_for(text, *answer++));
      }
      if (m_verifies) {
        verify(target, entries);
      }
      warn_if_lenient(target);
      m_result["targets"][target.name()] = std::move(entries);
    }
  }

  Json entry_for(const std::string& text, const Result<std::string>& answer) {
    Json entry;
    entry["source"] = m_is_file ? m_name : text;
    Json& diagnostics = entry["diagnostics"] = Json::array();
    if (const Error* error = answer.error()) {
      add_error(m_result, *error);
      entry["accepted"] = nullptr;
      entry["error"] = error->what();
      return entry;
    }
    const Verdict verdict = Verdict::decode(answer.value());
    entry["accepted"] = verdict.accepted;
    if (verdict.diagnostics.empty() && !m_encodes) {
      return entry;
    }
    const std::vector<SourceLine> lines = scan_source(text);
    const auto at_line = [&](size_t line) {
      const bool exists = line > 0 && line <= lines.size();
      Json place;
      place["line"] = exists ? Json(line) : Json();
      place["text"] = exists ? Json(trim(lines[line - 1].text).substr(0, k_longest_echo)) : Json();
      return place;
    };
    for (const Diagnostic& diagnostic : verdict.diagnostics) {
      Json& item = diagnostics.emplace_back(at_line(diagnostic.line));
      item["severity"] = diagnostic.is_error ? "error" : "warning";
      item["message"] = diagnostic.message;
    }
    if (m_encodes) {
      Json& encodings = entry["encodings"] = Json::array();
      for (const Encoding& encoding : verdict.encodings) {
        encodings.emplace_back(at_line(encoding.line))["bytes"] = encoding.bytes;
      }
    }
    return entry;
  }

  // Bytes to text and back. The text may be spelt otherwise; the bytes may not differ.
  void verify(const Target& target, Json& entries) {
    std::map<std::string, std::vector<Json*>> by_bytes;
    for (Json& entry : entries) {
      if (entry.contains("encodings")) {
        for (Json& encoding : entry["encodings"]) {
          by_bytes[encoding["bytes"]].push_back(&encoding);
        }
      }
    }
    const bool wave64 = target.needs_wave64(m_wave);
    std::vector<Question> questions;
    questions.reserve(by_bytes.size());
    for (const auto& [bytes, uses] : by_bytes) {
      questions.push_back({Question::Kind::disassembly, target.name(), wave64, bytes});
    }
    const auto texts = m_provider.ask(questions);
    for (size_t index = 0; index < texts.size(); ++index) {
      const bool has_text = texts[index].error() == nullptr && !texts[index].value().empty();
      questions[index] =
          verdict_question(target, m_wave, has_text ? texts[index].value() : "s_nop 0", true);
    }
    const auto again = m_provider.ask(questions);
    size_t index = 0;
    for (const auto& [bytes, uses] : by_bytes) {
      const Json trip = round_trip(bytes, texts[index], again[index]);
      ++index;
      for (Json* encoding : uses) {
        encoding->update(trip);
      }
    }
  }

  Json round_trip(const std::string& bytes, const Result<std::string>& text,
                  const Result<std::string>& again) {
    if (const Error* error = text.error() != nullptr ? text.error() : again.error()) {
      add_error(m_result, *error);
      return {{"survives", nullptr}};
    }
    const Verdict verdict = Verdict::decode(again.value());
    const std::string second = verdict.encodings.empty() ? "" : verdict.encodings[0].bytes;
    Json trip{{"disassembly", text.value()}, {"survives", false}};
    if (text.value().empty()) {
      trip["problem"] = "its bytes do not disassemble as one instruction";
    } else if (!verdict.accepted) {
      trip["problem"] = fmt::format("its disassembly is rejected: {}", verdict.objection());
    } else if (second != bytes) {
      trip["problem"] = "its disassembly assembles to " + second;
    } else {
      trip["survives"] = true;
    }
    return trip;
  }

  void warn_if_lenient(const Target& target) {
    if (!target.needs_wave64(m_wave) || m_result.contains("errors") ||
        m_result.contains("warnings")) {
      return;
    }
    const Question wave32_only = verdict_question(target, m_wave, "v_cmp_eq_u32 vcc_lo, v0, v1");
    const auto answer = m_provider.ask({&wave32_only, 1})[0];
    if (answer.error() == nullptr && Verdict::decode(answer.value()).accepted) {
      m_result["warnings"] = Json::array({"in wave64 this toolchain also accepts wave32 operands; "
                                          "its libLLVM or llvm-mc does not"});
    }
  }

  Provider& m_provider;
  Json& m_result;
  int m_wave;
  bool m_verifies;
  bool m_encodes;
  bool m_is_file;
  Strings m_texts;
  std::string m_name;
};

} // namespace

Json operations::assemble(Context& context, const Arguments& arguments) {
  const std::vector<Target> named = context.targets(arguments.with("targets").texts("targets"),
                                                    static_cast<int>(arguments.number("wave")));
  Json result{{"targets", Json::object()}};
  Assembling assembling(context.provider(), arguments, result);
  context.limit_work(assembling.size(), "lines", named);
  assembling.run(named);
  result.update(context.new_result());
  return result;
}

} // namespace libcaps
