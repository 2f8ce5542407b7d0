#include "model/pasted_text.hpp"

#include "model/source.hpp"

#include <algorithm>
#include <array>

namespace libcaps {
namespace {

struct PasteMark {
  std::string_view bytes;
  std::string_view replacement;
  std::string_view name;
};

constexpr std::string_view k_escape = "\x1b";
constexpr auto k_paste_marks = std::to_array<PasteMark>({
    {k_escape, "", "a terminal's colour code (an ANSI escape)"},
    {"\u00a0", " ", "a no-break space (U+00A0)"},
    {"\u2007", " ", "a no-break space (U+2007)"},
    {"\u202f", " ", "a no-break space (U+202F)"},
    {"\u200b", "", "a zero-width space (U+200B)"},
});

// The size of the "ESC [ 1 ; 31 m" or "ESC ( B" that starts the text, in the forms of ECMA-48.
size_t escape_sequence_size(std::string_view text) {
  const bool has_parameters = text.substr(1).starts_with('[');
  size_t size = has_parameters ? 2 : 1;
  while (size < text.size() && text[size] >= ' ' && text[size] <= (has_parameters ? '?' : '/')) {
    ++size;
  }
  return size + (size < text.size() && text[size] >= '0' && text[size] <= '~' ? 1 : 0);
}

const PasteMark* paste_mark_in(std::string_view text) {
  const auto* const found = std::ranges::find_if(
      k_paste_marks, [text](const PasteMark& mark) { return contains(text, mark.bytes); });
  return found != k_paste_marks.end() ? found : nullptr;
}

} // namespace

std::optional<std::string> without_paste_marks(std::string_view text) {
  if (paste_mark_in(text) == nullptr) {
    return std::nullopt;
  }
  std::string clean;
  while (!text.empty()) {
    const auto* const mark = std::ranges::find_if(
        k_paste_marks, [text](const PasteMark& each) { return text.starts_with(each.bytes); });
    if (mark == k_paste_marks.end()) {
      clean += text[0];
      text.remove_prefix(1);
    } else {
      clean += mark->replacement;
      text.remove_prefix(mark->bytes == k_escape ? escape_sequence_size(text) : mark->bytes.size());
    }
  }
  return clean;
}

std::string with_paste_hint(std::string message, std::string_view line) {
  if (paste_mark_in(line) != nullptr) {
    if (const PasteMark* mark = paste_mark_in(scan_source(line).at(0).code)) {
      message += fmt::format("; the line holds {}", mark->name);
    }
  }
  return message;
}

} // namespace libcaps
