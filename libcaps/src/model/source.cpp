#include "model/source.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace libcaps {
namespace {

constexpr size_t k_longest_plain_line = 1024;

constexpr std::array<std::string_view, 4> k_metadata_blocks{
    ".amdhsa_kernel", ".amdgpu_metadata", ".amdgpu_pal_metadata", ".amd_kernel_code_t"};
constexpr std::array<std::string_view, 5> k_macro_blocks{".macro", ".rept", ".rep", ".irp",
                                                         ".irpc"};
constexpr std::array<std::string_view, 3> k_macro_ends{".endm", ".endmacro", ".endr"};
constexpr std::array<std::string_view, 5> k_target_directive_prefixes{
    ".amdgcn_target", ".amdhsa_", ".amdgpu_", ".amd_", ".hsa_code_object_"};

// Compilers set these for the kernel descriptor, in expressions that older assemblers lack.
constexpr std::array<std::string_view, 14> k_resource_symbol_suffixes{".num_vgpr",
                                                                      ".num_agpr",
                                                                      ".numbered_sgpr",
                                                                      ".uses_vcc",
                                                                      ".uses_flat_scratch",
                                                                      ".num_named_barrier",
                                                                      ".private_seg_size",
                                                                      ".has_recursion",
                                                                      ".has_dyn_sized_stack",
                                                                      ".max_num_vgpr",
                                                                      ".max_num_agpr",
                                                                      ".has_indirect_call",
                                                                      ".max_num_sgpr",
                                                                      ".max_num_named_barrier"};

// Every byte of a source is tested against several of these, so each is a table.
class CharacterSet {
public:
  constexpr explicit CharacterSet(std::string_view members, bool with_word_characters = false) {
    for (size_t code = 0; code < m_members.size(); ++code) {
      const auto c = static_cast<char>(code);
      m_members.at(code) =
          contains(members, {&c, 1}) || (with_word_characters && is_word_character(c));
    }
  }

  constexpr bool operator()(char c) const { return m_members[static_cast<unsigned char>(c)]; }

private:
  std::array<bool, 256> m_members{};
};

constexpr CharacterSet k_symbol_characters(".$", true);
constexpr CharacterSet k_plain_characters(" ,[]:\t()+-*|&!~<>^@", true);
constexpr CharacterSet k_line_ends("\r\n");
constexpr CharacterSet k_spaces(" \t");
constexpr CharacterSet k_comment_or_string_starts(";/\"");

std::string_view first_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, std::ref(k_symbol_characters))};
}

std::string_view after_spaces(std::string_view text) {
  return {std::ranges::find_if_not(text, std::ref(k_spaces)), text.end()};
}

// Takes the first line off the source, and gives it without its ending.
std::string_view take_line(std::string_view& source) {
  const std::string_view line(source.begin(), std::ranges::find_if(source, std::ref(k_line_ends)));
  source.remove_prefix(line.size());
  source.remove_prefix(std::min<size_t>(source.size(), source.starts_with("\r\n") ? 2 : 1));
  return line;
}

// Exact, unless lines end in a bare carriage return.
size_t count_lines(std::string_view source) {
  size_t count = 1;
  for (size_t at = source.find('\n'); at != std::string_view::npos;
       at = source.find('\n', at + 1)) {
    ++count;
  }
  return count;
}

bool is_one_of(std::string_view word, std::span<const std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// A dot may sit in a number or select a register's half. Anywhere else it could name the current
// address or a symbol that earlier lines change, such as .amdgcn.next_free_vgpr.
bool is_harmless_dot(std::string_view line, size_t at) {
  const std::string_view after = first_word(line.substr(at + 1));
  if (after == "l" || after == "h") {
    return true;
  }
  return after.empty() ? is_digit(line[at - 1]) : is_digit(after[0]);
}

// Steps over comments, remembering a /* that stays open from one line to the next.
class CommentScanner {
public:
  [[nodiscard]] bool is_open() const { return m_open; }

  // Gives the line without the labels and comments before its code, and the comments after it.
  std::string_view code_of(std::string_view line) {
    size_t begin = std::string_view::npos;
    size_t end = 0;
    for (size_t at = 0; at < line.size();) {
      const std::string_view rest = line.substr(at);
      const bool at_start = begin == std::string_view::npos;
      if (m_open || rest.starts_with("/*")) {
        const size_t close = line.find("*/", m_open ? at : at + 2);
        m_open = close == std::string_view::npos;
        at = m_open ? line.size() : close + 2;
      } else if (rest[0] == ';' || rest.starts_with("//") || (at_start && rest[0] == '#')) {
        break;
      } else if (rest[0] == ' ' || rest[0] == '\t') {
        ++at;
      } else if (const size_t label = at_start ? label_size(rest) : 0) {
        at += label;
      } else {
        begin = std::min(begin, at);
        end = at += rest[0] == '"' ? string_size(rest) : ordinary_size(rest);
      }
    }
    return begin < end ? line.substr(begin, end - begin) : line.substr(line.size());
  }

private:
  // Up to where a comment or a string may start, without the spaces before that.
  static size_t ordinary_size(std::string_view text) {
    const auto* end = std::ranges::find_if(text.substr(1), std::ref(k_comment_or_string_starts));
    while (k_spaces(*(end - 1))) {
      --end;
    }
    return static_cast<size_t>(end - text.begin());
  }

  static size_t string_size(std::string_view text) {
    size_t at = 1;
    while (at < text.size() && text[at] != '"') {
      at += text[at] == '\\' ? 2 : 1;
    }
    return std::min(at + 1, text.size());
  }

  static size_t label_size(std::string_view text) {
    const size_t name = text[0] == '"' ? string_size(text) : first_word(text).size();
    const std::string_view rest = after_spaces(text.substr(name));
    return name > 0 && rest.starts_with(':') ? text.size() - rest.size() + 1 : 0;
  }

  bool m_open = false;
};

bool is_target_directive(const SourceLine& line) {
  const std::string name = lower(line.name);
  if (name == ".set") {
    const std::string_view symbol = first_word(after_spaces(line.code.substr(name.size())));
    return std::ranges::any_of(k_resource_symbol_suffixes,
                               [&](std::string_view suffix) { return symbol.ends_with(suffix); });
  }
  return name != ".amdgpu_lds" && // defines a symbol that instructions use
         std::ranges::any_of(k_target_directive_prefixes,
                             [&](std::string_view prefix) { return name.starts_with(prefix); });
}

} // namespace

std::optional<std::string_view> plain_line(std::string_view text) {
  // Only the end is trimmed here, since leading blank lines change the line number of a diagnostic.
  text = without_byte_order_mark(text.substr(0, text.find_last_not_of(k_blanks) + 1));
  if (std::ranges::any_of(text, [](char c) { return c == '\n' || c == '\r' || c == '\0'; })) {
    return std::nullopt;
  }
  const std::string_view line = trim(text.substr(0, text.find(';')));
  const std::string_view mnemonic = first_word(line);
  if (line.empty() || line.size() > k_longest_plain_line || !is_letter(line[0]) ||
      after_spaces(line.substr(mnemonic.size())).starts_with(':')) {
    return std::nullopt;
  }
  for (size_t at = 0; at < line.size(); ++at) {
    if (!k_plain_characters(line[at]) && !(line[at] == '.' && is_harmless_dot(line, at))) {
      return std::nullopt;
    }
  }
  return line;
}

std::string normalised_source(std::string_view source) {
  source = without_byte_order_mark(source);
  std::string text;
  text.reserve(source.size());
  for (size_t at = source.find('\r'); at != std::string_view::npos; at = source.find('\r')) {
    text.append(source.substr(0, at)) += '\n';
    source.remove_prefix(at + (source.substr(at).starts_with("\r\n") ? 2 : 1));
  }
  text += source;
  return text;
}

std::vector<std::string_view> line_texts(std::string_view source) {
  std::vector<std::string_view> lines;
  lines.reserve(count_lines(source));
  for (source = without_byte_order_mark(source); !source.empty();) {
    lines.push_back(take_line(source));
  }
  return lines;
}

std::vector<SourceLine> scan_source(std::string_view source) {
  std::vector<SourceLine> lines;
  lines.reserve(count_lines(source));
  scan_source(source, [&lines](const SourceLine& line) { lines.push_back(line); });
  return lines;
}

void scan_source(std::string_view source, const std::function<void(const SourceLine&)>& visit) {
  source = without_byte_order_mark(source);
  CommentScanner comments;
  std::string metadata_end;
  int macro_depth = 0;
  while (!source.empty()) {
    SourceLine line{.text = take_line(source)};
    // Metadata may be YAML, where the assembler's comments and strings mean nothing.
    line.code = metadata_end.empty() ? comments.code_of(line.text) : trim(line.text);
    line.name = first_word(line.code);
    line.continues = comments.is_open();
    line.in_macro = macro_depth > 0;
    const std::string directive = line.name.starts_with('.') ? lower(line.name) : "";
    if (!metadata_end.empty()) {
      line.kind = SourceLine::Kind::metadata;
      metadata_end = directive == metadata_end ? "" : metadata_end;
    } else if (is_one_of(directive, k_metadata_blocks)) {
      line.kind = SourceLine::Kind::metadata;
      metadata_end = ".end_" + directive.substr(1);
    } else if (!directive.empty() ||
               after_spaces(line.code.substr(line.name.size())).starts_with('=')) {
      line.kind = SourceLine::Kind::directive;
      macro_depth += is_one_of(directive, k_macro_blocks) ? 1 : 0;
      macro_depth -= macro_depth > 0 && is_one_of(directive, k_macro_ends) ? 1 : 0;
    } else if (!line.code.empty()) {
      line.kind = SourceLine::Kind::instruction;
    }
    visit(line);
  }
}

std::vector<bool> certainly_assembled(const std::vector<SourceLine>& lines) {
  const auto macro_of = [](const SourceLine& line) {
    return lower(first_word(after_spaces(line.code.substr(line.name.size()))));
  };
  std::set<std::string> macros;
  std::set<std::string> invoked;
  bool includes = false; // another file may define any macro
  for (const SourceLine& line : lines) {
    const std::string name = lower(line.name);
    includes = includes || name == ".include";
    if (name == ".macro") {
      macros.insert(macro_of(line));
    } else if (macros.contains(name)) {
      invoked.insert(name);
    }
  }
  std::vector<bool> certain;
  int conditions = 0;
  bool in_unused_macro = false;
  for (const SourceLine& line : lines) {
    const std::string name = lower(line.name);
    conditions += (name.starts_with(".if") ? 1 : 0) - (name == ".endif" ? 1 : 0);
    in_unused_macro =
        name == ".macro" ? !invoked.contains(macro_of(line)) : in_unused_macro && line.in_macro;
    const bool is_pasted = line.code.substr(line.name.size()).starts_with('\\');
    certain.push_back(line.kind == SourceLine::Kind::instruction && conditions == 0 && !includes &&
                      !in_unused_macro && !is_pasted && !macros.contains(name));
  }
  return certain;
}

std::string without_target_directives(std::string_view source) {
  std::string kept;
  kept.reserve(source.size() + 1);
  scan_source(source, [&kept](const SourceLine& line) {
    if (line.kind == SourceLine::Kind::metadata ||
        (line.kind == SourceLine::Kind::directive && is_target_directive(line))) {
      // A label before it stays, and so does either end of a comment that spans lines.
      kept.append(line.text.begin(), line.code.begin()).append(line.code.end(), line.text.end());
    } else {
      kept += line.text;
    }
    kept += '\n';
  });
  return kept;
}

bool is_symbol_name(std::string_view word) {
  return !word.empty() && word != "." && !is_digit(word[0]) && first_word(word) == word;
}

std::vector<std::string_view> words_in(std::string_view code) {
  std::vector<std::string_view> words;
  while (!code.empty()) {
    const std::string_view word = first_word(code);
    if (!word.empty()) {
      words.push_back(word);
    }
    code.remove_prefix(std::max<size_t>(word.size(), 1));
  }
  return words;
}

} // namespace libcaps
