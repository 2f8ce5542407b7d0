// ASCII text helpers. None depends on the host's locale.
#pragma once

#include <cstdint>
#include <fmt/core.h>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace libcaps {

using Strings = std::vector<std::string>;

inline constexpr std::string_view k_blanks = " \t\r\n";

// fmt::join would do, but only through a header that triples the time to compile a small file.
template <typename Range> std::string join(const Range& items, std::string_view separator) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text.append(before).append(item);
    before = separator;
  }
  return text;
}

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_word_character(char c) { return is_letter(c) || is_digit(c) || c == '_'; }
constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

constexpr std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

inline std::optional<std::string> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional<std::string>(text);
}

// The letters, digits and underscores at the start.
std::string_view leading_word(std::string_view text);
// The first run of digits, or "".
std::string_view first_number(std::string_view text);
// "22" for "22.1.8".
inline std::string major_of(const std::string& version) {
  return version.substr(0, version.find('.'));
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
// Such as "a, b, c and 4 more".
std::string first_few(const Strings& items, size_t most = 3);

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string upper(std::string_view text);

// The non-empty pieces between any of the separators.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

// Every line, blank ones too, without its "\n".
std::vector<std::string_view> split_lines(std::string_view text);

bool matches_glob(std::string_view pattern, std::string_view text);

// The same, but a pattern with no wildcard matches anywhere in the text.
bool matches_pattern(std::string_view pattern, std::string_view text);
// The globs are separated by spaces.
bool matches_any_glob(std::string_view globs, std::string_view text);

// The whole text as a number, or nothing.
std::optional<uint64_t> parse_number(std::string_view text, int base = 10);

std::string to_hex(std::string_view bytes, std::string_view separator = "");

// The bytes of "01 05 00 02".
std::string from_hex(std::string_view text);

// A user's text in quotes for a message: cut short, with control characters made harmless.
std::string quote(std::string_view text);

// With a "?" for all that a terminal might act on: control characters of either range, marks that
// reorder text, and bytes that are not UTF-8.
std::string printable(std::string_view text);
std::string shell_quoted(std::string_view word);
// The words as a shell would need them.
std::string shell_line(const Strings& words);

// "; did you mean X?" for the candidate nearest to a mistyped word, or "" if none is near.
std::string suggestion(std::string_view word, std::span<const std::string_view> candidates);

// Empty when the variable is unset, or when the host runs setuid.
std::string environment(const char* name);

} // namespace libcaps
