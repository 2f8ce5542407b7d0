#include "compilers/signature.hpp"

#include <algorithm>
#include <array>

namespace libcaps {
namespace {

constexpr std::string_view k_attribute = "__attribute__((";
constexpr std::array<std::string_view, 3> k_address_spaces{"__device__", "__shared__",
                                                           "__constant__"};

// The place of the ")" that closes the first "(" from `start` on.
size_t closing_bracket(std::string_view text, size_t start) {
  for (int depth = 0; start < text.size(); ++start) {
    depth += text[start] == '(' ? 1 : 0;
    if (text[start] == ')' && --depth == 0) {
      return start;
    }
  }
  return std::string_view::npos;
}

// Replaces each attribute by one word with no brackets, such as "vec:4", or by nothing.
std::string with_attributes_as_words(std::string_view dumped) {
  std::string text(dumped);
  for (size_t at = 0; (at = text.find(k_attribute)) != std::string::npos;) {
    const size_t size = std::min(closing_bracket(text, at), text.size() - 1) + 1 - at;
    const std::string attribute = text.substr(at + k_attribute.size(), size - k_attribute.size());
    const auto words = split(attribute, "() *");
    const bool is_vector = words.size() > 1 && contains(words[0], "vector");
    text.replace(
        at, size,
        is_vector ? fmt::format(" {}:{} ", contains(words[0], "ext") ? "ext_vec" : "vec", words[1])
                  : "");
  }
  return text;
}

// The words may come in any order: clang 23 prints a vector's size after a pointer's "*".
std::string type_of(std::string_view words) {
  std::string qualifiers;
  Strings element;
  std::vector<std::string_view> vector;
  for (const std::string_view word : split(words, " *")) {
    if (word == "const" || word == "volatile" || std::ranges::count(k_address_spaces, word) > 0) {
      qualifiers.append(word) += ' ';
    } else if (contains(word, "vec:")) {
      vector = split(word, ":");
    } else if (word != "noexcept") {
      element.emplace_back(word);
    }
  }
  const std::string scalar = join(element, " ");
  return qualifiers +
         (vector.size() == 2 ? fmt::format("{}<{}, {}>", vector[0], scalar, vector[1]) : scalar) +
         std::string(static_cast<size_t>(std::ranges::count(words, '*')), '*');
}

} // namespace

std::optional<Signature> Signature::parse(std::string_view dumped) {
  const std::string text = with_attributes_as_words(dumped);
  const size_t open = text.find('(');
  const size_t close = closing_bracket(text, 0);
  if (close == std::string::npos || close < open) {
    return std::nullopt;
  }
  // clang 23 prints the size of a returned vector after the parameters.
  Signature signature{type_of(text.substr(0, open) + text.substr(close + 1))};
  for (const std::string_view words :
       split(std::string_view(text).substr(open + 1, close - open - 1), ",")) {
    if (trim(words) == "...") {
      signature.is_variadic = true;
    } else {
      signature.parameters.push_back(type_of(words));
    }
  }
  return signature;
}

std::string Signature::text() const {
  Strings all = parameters;
  if (is_variadic) {
    all.emplace_back("...");
  }
  return fmt::format("{} ({})", result, join(all, ", "));
}

bool is_integer_type(std::string_view type) {
  return std::ranges::all_of(split(type, " "), [](std::string_view word) {
    constexpr std::array<std::string_view, 7> words{"bool", "char",   "short",   "int",
                                                    "long", "signed", "unsigned"};
    return std::ranges::count(words, word) > 0;
  });
}

std::string without_address_space(std::string type) {
  for (const std::string_view space : k_address_spaces) {
    if (const size_t at = type.find(space); at != std::string::npos) {
      type.erase(at, space.size() + 1);
    }
  }
  return type;
}

} // namespace libcaps
