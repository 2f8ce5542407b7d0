#include "assemblers/checker.hpp"

#include "assemblers/object.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr std::string_view k_good_line = "s_nop 0";
// The assembler rejects a missing operand far sooner than an unknown mnemonic.
constexpr std::string_view k_bad_line = "s_mov_b32 s0";

bool has_error(const std::vector<Diagnostic>& diagnostics) {
  return std::ranges::any_of(diagnostics, &Diagnostic::is_error);
}

Diagnostic undefined_symbol(size_t line, const IncludedLine& included, std::string_view name) {
  return {line, false,
          ascii_message(fmt::format(
              "'{}' is no register or modifier here: it was taken as an undefined symbol", name)),
          included};
}

// Several texts laid out as one source. It knows which text each line belongs to.
class Batch {
public:
  void add(std::string_view text) {
    m_first_lines.push_back(m_next_line);
    m_next_line += static_cast<size_t>(std::ranges::count(text, '\n')) + k_padding.size();
    m_source.append(text).append(k_padding);
  }

  [[nodiscard]] const std::string& source() const { return m_source; }

  // Splits the verdict on the batch into one for each text. Gives nothing if a diagnostic cannot
  // be traced to a text. Such a warning is ignored if the batch failed, because the lines that
  // passed are assembled again, and the warning comes back if it is theirs.
  [[nodiscard]] std::optional<std::vector<Verdict>> split_verdict(Verdict whole) const {
    std::vector<Verdict> verdicts(m_first_lines.size(), {true, {}, {}});
    for (Diagnostic& diagnostic : whole.diagnostics) {
      if (diagnostic.line > 0 && diagnostic.line < m_next_line) {
        Verdict& owner = verdicts[make_relative(diagnostic.line)];
        owner.accepted = owner.accepted && !diagnostic.is_error;
        owner.diagnostics.push_back(std::move(diagnostic));
      } else if (diagnostic.is_error || whole.accepted) {
        return std::nullopt;
      }
    }
    for (Encoding& encoding : whole.encodings) {
      Verdict& owner = verdicts[make_relative(encoding.line)];
      owner.encodings.push_back(std::move(encoding));
    }
    return verdicts;
  }

private:
  // Renumbers the line from the start of its own text, and returns the index of that text.
  size_t make_relative(size_t& line) const {
    const auto first = std::ranges::upper_bound(m_first_lines, line) - 1;
    line -= *first - 1;
    return static_cast<size_t>(first - m_first_lines.begin());
  }

  std::string m_source;
  std::vector<size_t> m_first_lines;
  size_t m_next_line = 1;
};

} // namespace

// Finds the errors that parsing shows. Gives nothing if one of them cannot be traced to a text. The
// bad line comes last, so that its error also shows that the assembler read to the end.
std::optional<std::vector<Verdict>>
Checker::parse_with_controls(std::span<const std::string_view> texts) {
  Batch batch;
  batch.add(k_good_line);
  for (const std::string_view text : texts) {
    batch.add(text);
  }
  batch.add(k_bad_line);
  ToolResult result = m_assembler.assemble(m_mode, m_options.definitions + batch.source());
  if (result.succeeded) {
    throw Error(CAPS_TOOLCHAIN_FAILED,
                "accepted the bad line '{}', so none of its verdicts can be trusted", k_bad_line);
  }
  if (!has_error(result.diagnostics)) {
    throw Error(CAPS_TOOLCHAIN_FAILED, "failed without naming a line{}", result.quoted_log());
  }
  auto verdicts = batch.split_verdict({false, std::move(result.diagnostics), {}});
  if (!verdicts && !texts.empty()) {
    check_controls(); // the caller will now assemble the texts without controls
    return std::nullopt;
  }
  if (!verdicts || !verdicts->front().accepted) {
    throw Error(CAPS_TOOLCHAIN_FAILED, "rejected the good line '{}'{}", k_good_line,
                result.quoted_log());
  }
  if (verdicts->back().accepted) {
    throw Error(CAPS_TOOLCHAIN_FAILED, "stopped before the end of its input{}",
                result.quoted_log());
  }
  verdicts->pop_back();
  verdicts->erase(verdicts->begin());
  return verdicts;
}

void Checker::check_controls() { parse_with_controls({}); }

Verdict Checker::check_source(const std::string& text, bool encoding) {
  SourceFiles files(text, m_options);
  ToolResult result = files.assemble(m_assembler, m_mode);
  if (!result.succeeded && !has_error(result.diagnostics)) {
    throw Error(CAPS_TOOLCHAIN_FAILED, "failed without naming a line{}", result.quoted_log());
  }
  // The diagnostics decide, because a wrapper may lose the exit status.
  Verdict verdict{!has_error(result.diagnostics), std::move(result.diagnostics), {}};
  if (verdict.accepted && (encoding || !ObjectFile(result.output).undefined_uses.empty())) {
    add_object_facts(files, encoding, verdict);
  }
  return verdict;
}

// Adds a warning for each undefined symbol and, if asked, the bytes of each instruction.
void Checker::add_object_facts(SourceFiles& files, bool encoding, Verdict& verdict) {
  const ToolResult result = files.assemble(m_assembler, m_mode, true);
  const ObjectFile object(result.output);
  if (encoding && (!result.succeeded || object.sections.empty())) {
    throw Error(CAPS_TOOLCHAIN_FAILED, "gave no object to read encodings from{}",
                result.quoted_log());
  }
  files.for_each_instruction([&](const SourceFiles::Instruction& instruction) {
    const auto from = object.labels.find(instruction.first_label);
    const auto to = object.labels.find(instruction.last_label);
    if (from == object.labels.end() || to == object.labels.end() ||
        from->second.section != to->second.section || from->second >= to->second) {
      return;
    }
    const IncludedLine included{std::string(instruction.file),
                                std::string(instruction.file.empty() ? "" : instruction.text)};
    for (auto use = object.undefined_uses.lower_bound(from->second);
         use != object.undefined_uses.end() && use->first < to->second; ++use) {
      verdict.diagnostics.push_back(undefined_symbol(instruction.line, included, use->second));
    }
    const std::string_view section = object.sections[from->second.section];
    if (encoding && to->second.offset <= section.size()) {
      const std::string_view code = section.substr(0, to->second.offset);
      verdict.encodings.push_back(
          {instruction.line, to_hex(code.substr(from->second.offset), " "), included});
    }
  });
}

std::vector<Verdict> Checker::check_lines(std::span<const std::string_view> lines, bool encoding) {
  auto verdicts = lines.size() > 1 ? parse_with_controls(lines) : std::nullopt;
  // Some errors appear only when every line parses, so the lines that have passed so far are
  // assembled again until a run succeeds.
  while (verdicts) {
    Batch batch;
    std::vector<size_t> accepted_lines;
    for (size_t index = 0; index < lines.size(); ++index) {
      if ((*verdicts)[index].accepted) {
        batch.add(lines[index]);
        accepted_lines.push_back(index);
      }
    }
    Verdict whole =
        accepted_lines.empty() ? Verdict{true, {}, {}} : check_source(batch.source(), encoding);
    const bool succeeded = whole.accepted;
    auto parts = batch.split_verdict(std::move(whole));
    if (!parts) {
      break;
    }
    for (size_t index = 0; index < accepted_lines.size(); ++index) {
      (*verdicts)[accepted_lines[index]] = std::move((*parts)[index]);
    }
    if (succeeded) {
      return std::move(*verdicts);
    }
  }
  if (lines.size() == 1) {
    return {check_source(std::string(lines[0]), encoding)};
  }
  // A diagnostic named no line, so the batch is halved until the line that causes it is alone.
  std::vector<Verdict> halves = check_lines(lines.first(lines.size() / 2), encoding);
  std::ranges::move(check_lines(lines.subspan(lines.size() / 2), encoding),
                    std::back_inserter(halves));
  return halves;
}

std::vector<Verdict> Checker::check_probes(std::span<const std::string_view> texts) {
  if (auto verdicts = parse_with_controls(texts)) {
    return std::move(*verdicts);
  }
  std::vector<Verdict> verdicts;
  for (const std::string_view text : texts) {
    verdicts.push_back(check_source(std::string(text), false));
  }
  return verdicts;
}

} // namespace libcaps
