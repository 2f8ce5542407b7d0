#include "assemblers/checker.hpp"

#include "assemblers/object.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr std::string_view k_good_line = "s_nop 0";
// The assembler rejects a missing operand far sooner than an unknown mnemonic.
constexpr std::string_view k_bad_line = "s_mov_b32 s0";
// This one parses, and fails only when the object is laid out.
constexpr std::string_view k_late_bad_line = "v_mov_b32 v0, 1/0";

bool has_error(const std::vector<Diagnostic>& diagnostics) {
  return std::ranges::any_of(diagnostics, &Diagnostic::is_error);
}

Diagnostic undefined_symbol(const SourceFiles::Instruction& instruction, std::string_view name) {
  return {instruction.line,
          false,
          ascii_message(fmt::format(
              "'{}' is no register or modifier here: it was taken as an undefined symbol", name)),
          {std::string(instruction.file), std::string(instruction.text)}};
}

// Adds a warning for each undefined symbol and, if asked, the bytes of each instruction. The object
// is that of a run with labels.
void add_object_facts(SourceFiles& files, const ObjectFile& object, bool encoding,
                      Verdict& verdict) {
  files.for_each_instruction([&](const SourceFiles::Instruction& instruction) {
    const ObjectFile::Address from = object.labels[instruction.label];
    const ObjectFile::Address to = object.labels[instruction.label + 1];
    if (from.section == 0 || from.section != to.section || from >= to) {
      return;
    }
    for (auto use = object.undefined_uses.lower_bound(from);
         use != object.undefined_uses.end() && use->first < to; ++use) {
      verdict.diagnostics.push_back(undefined_symbol(instruction, use->second));
    }
    const std::string_view section = object.sections[from.section];
    if (encoding && to.offset <= section.size()) {
      const std::string_view code = section.substr(0, to.offset).substr(from.offset);
      verdict.encodings.add(
          {instruction.line, to_hex(code, " "), instruction.file, instruction.text});
    }
  });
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
    whole.encodings.for_each([&](Encoding encoding) {
      if (Verdict& owner = verdicts[make_relative(encoding.line)]; owner.accepted) {
        owner.encodings.add(encoding);
      }
    });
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

// Gives nothing if an error cannot be traced to a text. The bad lines come last, so that their
// errors also show how far the assembler got. Most assemblers stop after parsing if that failed.
// One that goes on to reject the late line, and writes an object, has said all that it would.
std::optional<Checker::FirstRun> Checker::run_with_controls(std::span<const std::string_view> texts,
                                                            bool with_late_line, bool encoding) {
  Batch batch;
  batch.add(k_good_line);
  for (const std::string_view text : texts) {
    batch.add(text);
  }
  batch.add(with_late_line ? k_late_bad_line : "");
  batch.add(k_bad_line);
  SourceFiles files(batch.source(), m_options);
  ToolResult result = files.assemble(m_assembler, m_mode, encoding);
  if (result.succeeded) {
    throw Error(CAPS_TOOLCHAIN_FAILED,
                "accepted the bad line '{}', so none of its verdicts can be trusted", k_bad_line);
  }
  if (!has_error(result.diagnostics)) {
    throw Error(CAPS_TOOLCHAIN_FAILED, "failed without naming a line{}", result.quoted_log());
  }
  const ObjectFile object(with_late_line ? std::string_view(result.output) : "",
                          files.label_count());
  Verdict whole{false, std::move(result.diagnostics), {}};
  const bool shows_all = !object.sections.empty() && object.undefined_uses.empty() &&
                         std::ranges::count(whole.diagnostics, 0, &Diagnostic::line) == 0;
  if (shows_all) {
    add_object_facts(files, object, encoding, whole);
  }
  auto verdicts = batch.split_verdict(std::move(whole));
  if (!verdicts && with_late_line) { // the error may be that line's
    return run_with_controls(texts, false, false);
  }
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
  const bool is_final = shows_all && !(*verdicts)[texts.size() + 1].accepted;
  verdicts->erase(verdicts->begin());
  verdicts->resize(texts.size());
  return FirstRun{std::move(*verdicts), is_final};
}

void Checker::check_controls() { run_with_controls({}, false, false); }

Verdict Checker::check_source(std::string_view text, bool encoding) {
  SourceFiles files(text, m_options);
  ToolResult labelled = encoding ? files.assemble(m_assembler, m_mode, true) : ToolResult();
  Verdict verdict{true, labelled.diagnostics, {}};
  // Our labels might be what the assembler objects to, so only a run without them can say no.
  if (!labelled.succeeded || has_error(labelled.diagnostics)) {
    SourceFiles unlabelled(text, m_options);
    ToolResult result = unlabelled.assemble(m_assembler, m_mode);
    if (!result.succeeded && !has_error(result.diagnostics)) {
      throw Error(CAPS_TOOLCHAIN_FAILED, "failed without naming a line{}", result.quoted_log());
    }
    // The diagnostics decide, because a wrapper may lose the exit status.
    verdict = {!has_error(result.diagnostics), std::move(result.diagnostics), {}};
    if (!verdict.accepted || (!encoding && ObjectFile(result.output).undefined_uses.empty())) {
      return verdict;
    }
    if (!encoding) {
      labelled = files.assemble(m_assembler, m_mode, true);
    }
  }
  const ObjectFile object(labelled.output, files.label_count());
  if (encoding && (!labelled.succeeded || object.sections.empty())) {
    throw Error(CAPS_TOOLCHAIN_FAILED, "gave no object to read encodings from{}",
                labelled.quoted_log());
  }
  add_object_facts(files, object, encoding, verdict);
  return verdict;
}

std::vector<Verdict> Checker::check_lines(std::span<const std::string_view> lines, bool encoding) {
  auto first = lines.size() > 1 ? run_with_controls(lines, true, encoding) : std::nullopt;
  if (first && first->is_final) {
    return std::move(first->verdicts);
  }
  // Some errors appear only when every line parses, so the lines that have passed so far are
  // assembled again until a run succeeds.
  while (first) {
    std::vector<Verdict>& verdicts = first->verdicts;
    Batch batch;
    std::vector<size_t> accepted_lines;
    for (size_t index = 0; index < lines.size(); ++index) {
      if (verdicts[index].accepted) {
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
      verdicts[accepted_lines[index]] = std::move((*parts)[index]);
    }
    if (succeeded) {
      return std::move(verdicts);
    }
  }
  if (lines.size() == 1) {
    return {check_source(lines[0], encoding)};
  }
  // A diagnostic named no line, so the batch is halved until the line that causes it is alone.
  std::vector<Verdict> halves = check_lines(lines.first(lines.size() / 2), encoding);
  std::ranges::move(check_lines(lines.subspan(lines.size() / 2), encoding),
                    std::back_inserter(halves));
  return halves;
}

std::vector<Verdict> Checker::check_probes(std::span<const std::string_view> texts) {
  if (auto first = run_with_controls(texts, false, false)) {
    return std::move(first->verdicts);
  }
  std::vector<Verdict> verdicts;
  for (const std::string_view text : texts) {
    verdicts.push_back(check_source(text, false));
  }
  return verdicts;
}

} // namespace libcaps
