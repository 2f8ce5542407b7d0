#include "support/text.hpp"

#include "support/lists.hpp"
#include "support/slips.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdlib>
#include <fmt/format.h>
#include <fnmatch.h>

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

using Candidates = std::vector<std::string_view>;

bool is_word_end(std::string_view name, size_t at) {
  return at == name.size() || (!is_letter(name[at]) && !is_digit(name[at]));
}

// As "Instinct MI300X" and "MI300X VF" do to "MI300X", but not "RX 7900 XTX" to "RX 7900 XT".
bool adds_words_to(std::string_view name, std::string_view other) {
  const size_t at = name.find(other);
  return name != other && at != std::string_view::npos && is_word_end(name, at + other.size());
}

// The candidates that hold the word in the best way that any does: as all of their name, as its
// first words, as its start, or anywhere. One that only adds words to another is left out.
Candidates candidates_holding(const std::string& typed,
                              std::span<const std::string_view> candidates) {
  constexpr size_t shortest_part = 3;
  Candidates best;
  int best_rank = 1;
  for (const std::string_view candidate : candidates) {
    const std::string name = lower(candidate);
    int rank = 0;
    if (name == typed) {
      rank = 4;
    } else if (typed.size() >= shortest_part && name.starts_with(typed)) {
      rank = is_word_end(name, typed.size()) ? 3 : 2;
    } else if (typed.size() >= shortest_part && contains(name, typed)) {
      rank = 1;
    }
    if (rank > best_rank) {
      best_rank = rank;
      best.clear();
    }
    if (rank == best_rank) {
      add_once(best, candidate);
    }
  }
  Candidates shortest;
  std::ranges::copy_if(best, std::back_inserter(shortest), [&](std::string_view name) {
    return std::ranges::none_of(best, [&](auto other) { return adds_words_to(name, other); });
  });
  return shortest;
}

// A number's length and first digits tell the generation, so MI200 is no slip for MI100 or MI25.
bool differ_in_generation(std::string_view a, std::string_view b) {
  a = first_number(a);
  b = first_number(b);
  return !a.empty() && !b.empty() &&
         (a.size() != b.size() || !a.starts_with(b.substr(0, b.size() / 2)));
}

// The candidate that is the fewest slips away, if any is near. A longer word may have more.
Candidates nearest_candidate(const std::string& typed,
                             std::span<const std::string_view> candidates) {
  size_t fewest = (typed.size() / 7) + 2;
  Candidates nearest;
  for (const std::string_view candidate : candidates) {
    const size_t slips = slips_between(typed, lower(candidate));
    if (slips < fewest && !differ_in_generation(typed, candidate)) {
      fewest = slips;
      nearest = {candidate};
    }
  }
  return nearest;
}

// The bytes of the UTF-8 character at the start, or 0 if it is malformed or may act on a terminal.
size_t harmless_character_size(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  const auto size = static_cast<size_t>(std::countl_one(first));
  if (size == 0) {
    return first >= ' ' && first != 0x7f ? 1 : 0;
  }
  if (size == 1 || size > 4 || size > text.size()) {
    return 0;
  }
  uint32_t point = first & (0x7fU >> size);
  for (const unsigned char next : text.substr(1, size - 1)) {
    if ((next & 0xc0) != 0x80) {
      return 0;
    }
    point = point << 6 | (next & 0x3fU);
  }
  constexpr std::array<uint32_t, 5> least{0, 0, 0xa0, 0x800, 0x10000};
  const bool reorders =
      (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
  const bool is_surrogate = point >= 0xd800 && point <= 0xdfff;
  return point >= least.at(size) && point <= 0x10ffff && !reorders && !is_surrogate ? size : 0;
}

} // namespace

std::string_view leading_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_word_character)};
}

std::string_view first_number(std::string_view text) {
  const auto* const start = std::ranges::find_if(text, is_digit);
  return {start, std::find_if_not(start, text.end(), is_digit)};
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = 0; (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  result += text;
  return result;
}

std::string first_few(const Strings& items, size_t most) {
  return items.size() <= most
             ? join(items, ", ")
             : fmt::format("{} and {} more", join(std::span(items).first(most), ", "),
                           items.size() - most);
}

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

bool matches_any_glob(std::string_view globs, std::string_view text) {
  return std::ranges::any_of(split(globs, " "),
                             [&](auto glob) { return matches_glob(glob, text); });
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
  for (size_t at = 0; at < result.size();) {
    const size_t size = harmless_character_size(std::string_view(result).substr(at));
    if (size == 0) {
      result[at] = '?';
    }
    at += std::max<size_t>(size, 1);
  }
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
  return "'" + replace_all(word, "'", R"('\'')") + "'";
}

std::string shell_line(const Strings& words) { return join(transformed(words, shell_quoted), " "); }

std::string suggestion(std::string_view word, std::span<const std::string_view> candidates) {
  const std::string typed = lower(word.substr(0, 100));
  Candidates names = candidates_holding(typed, candidates);
  if (names.empty()) {
    names = nearest_candidate(typed, candidates);
  }
  if (names.size() <= 1) {
    return names.empty() ? "" : fmt::format("; did you mean {}?", names[0]);
  }
  constexpr size_t most_before_last = 4;
  const size_t listed = std::min(names.size() - 1, most_before_last);
  const size_t rest = names.size() - listed;
  return fmt::format("; did you mean {} or {}?", join(std::span(names).first(listed), ", "),
                     rest == 1 ? std::string(names.back()) : fmt::format("one of {} more", rest));
}

std::string environment(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

} // namespace libcaps
