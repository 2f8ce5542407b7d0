#include "catalogue/mnemonics.hpp"

#include "catalogue/spellings.hpp"
#include "support/lists.hpp"
#include "support/slips.hpp"

#include <algorithm>
#include <bit>

namespace libcaps {
namespace {

// In a shorter name, two slips are enough to turn nonsense into a real one: s_foo and s_nop.
constexpr size_t k_shortest_with_two_slips = 10;

std::string without_digits(std::string_view name) {
  std::string letters(name);
  std::erase_if(letters, is_digit);
  return letters;
}

// As 16x16x256 is, or the older 32x32x8f16.
bool is_matrix_shape(std::string_view word) {
  const auto sides = split(word.substr(0, word.find_first_not_of("0123456789x")), "x");
  return sides.size() == 3 && std::ranges::all_of(sides, [](std::string_view side) {
           return side[0] != '0' && std::has_single_bit(parse_number(side).value_or(0));
         });
}

} // namespace

bool could_be_newer(std::string_view name, std::span<const std::string_view> listed) {
  const auto is_sound = [&](std::string_view word) {
    if (is_matrix_shape(word)) {
      word.remove_prefix(std::min(word.size(), word.find_first_not_of("0123456789x")));
    }
    return word.empty() || std::ranges::any_of(listed, [&](std::string_view other) {
             return contains(other, word) && std::ranges::count(split(other, "_"), word) > 0;
           });
  };
  return std::ranges::count(listed, without_digits(name), without_digits) > 0 &&
         std::ranges::all_of(split(name, "_"), is_sound);
}

std::string_view nearest_name(std::string_view typed, std::span<const std::string_view> listed) {
  size_t fewest = typed.size() < k_shortest_with_two_slips ? 2 : 3;
  std::string_view nearest;
  for (const std::string_view other : listed) {
    if (other.size() + fewest < typed.size() || typed.size() + fewest < other.size()) {
      continue;
    }
    // Of names equally near, one with the same letters in another order is the likeliest.
    const size_t slips = slips_between(typed, other);
    if (slips < fewest ||
        (slips == fewest && !nearest.empty() && std::ranges::is_permutation(typed, other))) {
      fewest = slips;
      nearest = other;
    }
  }
  return nearest;
}

std::string slip_suggestion(std::string_view typed, std::string_view nearest,
                            std::span<const std::string_view> listed) {
  const std::string start = lower(typed);
  const bool is_unfinished =
      std::ranges::any_of(listed, [&](std::string_view name) { return name.starts_with(start); });
  return is_unfinished ? suggestion(typed, listed) : fmt::format("; did you mean {}?", nearest);
}

std::vector<std::string_view> listed_mnemonics() {
  return transformed(k_listed_mnemonics, &Text::view);
}

bool is_listed_mnemonic(std::string_view name) {
  const auto is_listed = [](std::string_view spelling) {
    return std::ranges::binary_search(k_listed_mnemonics, spelling, {}, &Text::view);
  };
  return std::ranges::all_of(name, is_word_character) &&
         (is_listed(lower(name)) || is_listed(bare_mnemonic(name)));
}

std::string_view nearest_mnemonic(std::string_view name) {
  if (is_listed_mnemonic(name)) {
    return "";
  }
  const std::string typed = bare_mnemonic(name);
  const auto listed = listed_mnemonics();
  const std::string_view nearest = nearest_name(typed, listed);
  if (nearest.empty()) { // the slip may be in a suffix, as in v_add_f32_e46
    const std::string_view stem = std::string_view(typed).substr(0, typed.rfind('_'));
    const auto found = std::ranges::find(listed, stem);
    const bool is_near_suffix = std::ranges::any_of(k_encoding_suffixes, [&](Text suffix) {
      return slips_between(std::string_view(typed).substr(stem.size()), suffix.view()) == 1;
    });
    return found != listed.end() && is_near_suffix ? *found : "";
  }
  return could_be_newer(typed, listed) ? "" : nearest;
}

} // namespace libcaps
