#include "assemblers/judge.hpp"

#include "assemblers/object.hpp"
#include "model/source.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr std::string_view k_good_line = "s_nop 0";
constexpr std::string_view k_bad_line = "s_mov_b32 s0"; // an unknown mnemonic would cost far more

// A line that ends in mid-token swallows the next one, and at the end of the input spins forever.
constexpr std::string_view k_padding = "\n\n\n";

std::string last_words(const Run& run) {
  const std::string_view log = trim(run.log);
  return log.empty() ? " and said nothing" : ": " + quote(log);
}

bool has_error(const std::vector<Diagnostic>& diagnostics) {
  return std::ranges::any_of(diagnostics, &Diagnostic::is_error);
}

// Puts a label before and after each instruction, so that the object shows where its bytes are.
std::string with_labels(const std::vector<SourceLine>& lines) {
  std::string text;
  for (size_t index = 0; index < lines.size(); ++index) {
    const SourceLine& line = lines[index];
    if (line.kind == SourceLine::Kind::instruction && !line.in_macro) {
      text.append(line.text.begin(), line.code.begin());
      text += fmt::format(".from{}: {}\n.to{}: ", index, line.code, index);
      text.append(line.code.end(), line.text.end());
    } else {
      text += line.text;
    }
    text += '\n';
  }
  return text.append(k_padding);
}

Diagnostic undefined_symbol(size_t line, std::string_view name) {
  return {line, 0, false,
          ascii_message(fmt::format(
              "'{}' is no register or modifier here: it was taken as an undefined symbol", name))};
}

} // namespace

// Texts laid out as one source, which knows whose each line is.
class Judge::Batch {
public:
  void add(std::string_view text) {
    m_first_lines.push_back(m_next_line);
    m_next_line += static_cast<size_t>(std::ranges::count(text, '\n')) + k_padding.size();
    m_source.append(text).append(k_padding);
  }

  [[nodiscard]] const std::string& source() const { return m_source; }

  // The verdict on the whole as one for each text. Nothing if an error belongs to none of them, or
  // a warning does and no later run will repeat it.
  [[nodiscard]] std::optional<std::vector<Verdict>> share_out(Verdict whole) const {
    std::vector<Verdict> verdicts(m_first_lines.size(), {true, {}, {}});
    for (Diagnostic& diagnostic : whole.diagnostics) {
      if (diagnostic.line > 0 && diagnostic.line < m_next_line) {
        Verdict& owner = verdicts[rebase(diagnostic.line)];
        owner.accepted = owner.accepted && !diagnostic.is_error;
        owner.diagnostics.push_back(std::move(diagnostic));
      } else if (diagnostic.is_error || whole.accepted) {
        return std::nullopt;
      }
    }
    for (Encoding& encoding : whole.encodings) {
      Verdict& owner = verdicts[rebase(encoding.line)];
      owner.encodings.push_back(std::move(encoding));
    }
    return verdicts;
  }

private:
  // Counts the line from the start of its text, and gives that text's index.
  size_t rebase(size_t& line) const {
    const auto first = std::ranges::upper_bound(m_first_lines, line) - 1;
    line -= *first - 1;
    return static_cast<size_t>(first - m_first_lines.begin());
  }

  std::string m_source;
  std::vector<size_t> m_first_lines;
  size_t m_next_line = 1;
};

// Nothing if an error belongs to no text. The bad line is last, so that it also shows that the
// assembler read to the end.
std::optional<std::vector<Verdict>> Judge::parse(std::span<const std::string_view> texts) {
  Batch batch;
  batch.add(k_good_line);
  for (const std::string_view text : texts) {
    batch.add(text);
  }
  batch.add(k_bad_line);
  Run run = m_assembler.assemble(m_mode, batch.source());
  if (run.succeeded) {
    throw Error(CAPS_TOOLCHAIN_FAILED,
                "accepted the bad line '{}', so none of its verdicts can be trusted", k_bad_line);
  }
  if (!has_error(run.diagnostics)) {
    throw Error(CAPS_TOOLCHAIN_FAILED, "failed without naming a line{}", last_words(run));
  }
  auto verdicts = batch.share_out({false, std::move(run.diagnostics), {}});
  if (!verdicts && !texts.empty()) {
    check_controls(); // the texts will now be tried without any
    return std::nullopt;
  }
  if (!verdicts || !verdicts->front().accepted) {
    throw Error(CAPS_TOOLCHAIN_FAILED, "rejected the good line '{}'{}", k_good_line,
                last_words(run));
  }
  if (verdicts->back().accepted) {
    throw Error(CAPS_TOOLCHAIN_FAILED, "stopped before the end of its input{}", last_words(run));
  }
  verdicts->pop_back();
  verdicts->erase(verdicts->begin());
  return verdicts;
}

void Judge::check_controls() { parse({}); }

Verdict Judge::source(const std::string& text, bool encoding) {
  Run run = m_assembler.assemble(m_mode, fmt::format("{}{}", text, k_padding));
  if (!run.succeeded && !has_error(run.diagnostics)) {
    throw Error(CAPS_TOOLCHAIN_FAILED, "failed without naming a line{}", last_words(run));
  }
  // A wrapper may lose the exit status; an error is a rejection all the same.
  Verdict verdict{!has_error(run.diagnostics), std::move(run.diagnostics), {}};
  if (verdict.accepted && (encoding || !ObjectFile(run.object).undefined_uses.empty())) {
    add_object_facts(text, encoding, verdict);
  }
  return verdict;
}

void Judge::add_object_facts(const std::string& text, bool encoding, Verdict& verdict) {
  const std::vector<SourceLine> lines = scan_source(text);
  const Run run = m_assembler.assemble(m_mode, with_labels(lines));
  const ObjectFile object(run.object);
  if (encoding && (!run.succeeded || object.sections.empty())) {
    throw Error(CAPS_TOOLCHAIN_FAILED, "gave no object to read encodings from{}", last_words(run));
  }
  for (size_t index = 0; index < lines.size(); ++index) {
    if (lines[index].kind != SourceLine::Kind::instruction) {
      continue;
    }
    const auto from = object.labels.find(fmt::format(".from{}", index));
    const auto to = object.labels.find(fmt::format(".to{}", index));
    if (from == object.labels.end() || to == object.labels.end() ||
        from->second.section != to->second.section || from->second >= to->second) {
      continue;
    }
    for (auto use = object.undefined_uses.lower_bound(from->second);
         use != object.undefined_uses.end() && use->first < to->second; ++use) {
      verdict.diagnostics.push_back(undefined_symbol(index + 1, use->second));
    }
    const std::string_view section = object.sections[from->second.section];
    if (encoding && to->second.offset <= section.size()) {
      const std::string_view code = section.substr(0, to->second.offset);
      verdict.encodings.push_back({index + 1, to_hex(code.substr(from->second.offset), " ")});
    }
  }
}

std::vector<Verdict> Judge::lines(std::span<const std::string_view> lines, bool encoding) {
  auto verdicts = lines.size() > 1 ? parse(lines) : std::nullopt;
  // Some errors appear only once nothing fails to parse, so the rest runs until it succeeds.
  while (verdicts) {
    Batch batch;
    std::vector<size_t> survivors;
    for (size_t index = 0; index < lines.size(); ++index) {
      if ((*verdicts)[index].accepted) {
        batch.add(lines[index]);
        survivors.push_back(index);
      }
    }
    Verdict whole = survivors.empty() ? Verdict{true, {}, {}} : source(batch.source(), encoding);
    const bool succeeded = whole.accepted;
    auto shares = batch.share_out(std::move(whole));
    if (!shares) {
      break;
    }
    for (size_t index = 0; index < survivors.size(); ++index) {
      (*verdicts)[survivors[index]] = std::move((*shares)[index]);
    }
    if (succeeded) {
      return std::move(*verdicts);
    }
  }
  if (lines.size() == 1) {
    return {source(std::string(lines[0]), encoding)};
  }
  // A diagnostic named no line: halve until it stands alone.
  std::vector<Verdict> halves = this->lines(lines.first(lines.size() / 2), encoding);
  std::ranges::move(this->lines(lines.subspan(lines.size() / 2), encoding),
                    std::back_inserter(halves));
  return halves;
}

std::vector<Verdict> Judge::trusted(std::span<const std::string_view> texts) {
  if (auto verdicts = parse(texts)) {
    return std::move(*verdicts);
  }
  std::vector<Verdict> verdicts;
  for (const std::string_view text : texts) {
    verdicts.push_back(source(std::string(text), false));
  }
  return verdicts;
}

} // namespace libcaps
