#include "support/text.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fmt/format.h>
#include <fnmatch.h>
#include <numeric>

namespace libcaps {
namespace {

std::string with_case(std::string_view text, char from, char to) {
  std::string result(text);
  for (char& c : result) {
    if (c >= from && c < from + 26) {
      c = static_cast<char>(c - from + to);
    }
  }
  return result;
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

} // namespace

std::string_view trim(std::string_view text) {
  const size_t first = text.find_first_not_of(k_blanks);
  return first == std::string_view::npos
             ? text.substr(text.size())
             : text.substr(first, text.find_last_not_of(k_blanks) - first + 1);
}

std::string lower(std::string_view text) { return with_case(text, 'A', 'a'); }
std::string upper(std::string_view text) { return with_case(text, 'a', 'A'); }

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  size_t start = text.find_first_not_of(separators);
  while (start != std::string_view::npos) {
    const size_t end = separators.size() == 1 ? text.find(separators[0], start)
                                              : text.find_first_of(separators, start);
    pieces.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), lines.back().size() + 1));
  }
  return lines;
}

bool matches_glob(std::string_view pattern, std::string_view text) {
  return fnmatch(std::string(pattern).c_str(), std::string(text).c_str(), 0) == 0;
}

bool matches_pattern(std::string_view pattern, std::string_view text) {
  const bool is_glob = pattern.find_first_of("*?[") != std::string_view::npos;
  return is_glob ? matches_glob(pattern, text) : contains(text, pattern);
}

std::optional<uint64_t> parse_number(std::string_view text, int base) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::string to_hex(std::string_view bytes, std::string_view separator) {
  const std::span values(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  return fmt::format("{:02x}", fmt::join(values, separator));
}

std::string from_hex(std::string_view text) {
  std::string bytes;
  for (const std::string_view digits : split(text, " ")) {
    bytes += static_cast<char>(parse_number(digits, 16).value_or(0));
  }
  return bytes;
}

std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace(result, '\t', ' ');
  std::ranges::replace_if(result, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return result;
}

std::string quote(std::string_view text) {
  constexpr size_t longest = 200;
  return fmt::format("'{}{}", printable(text.substr(0, longest)),
                     text.size() > longest ? "...'" : "'");
}

std::string shell_quoted(std::string_view word) {
  const auto is_safe = [](char c) { return is_word_character(c) || contains("./:+-=", {&c, 1}); };
  if (!word.empty() && std::ranges::all_of(word, is_safe)) {
    return std::string(word);
  }
  std::string text = "'";
  for (const char c : word) {
    text += c == '\'' ? "'\\''" : std::string(1, c);
  }
  return text + "'";
}

std::string suggestion(std::string_view word, std::span<const std::string_view> candidates) {
  const std::string typed = lower(word.substr(0, 100));
  size_t least = (typed.size() / 3) + 2;
  std::string_view nearest;
  for (const std::string_view candidate : candidates) {
    if (const size_t distance = edit_distance(typed, lower(candidate)); distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest.empty() ? "" : fmt::format("; did you mean {}?", nearest);
}

std::string environment(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

} // namespace libcaps
