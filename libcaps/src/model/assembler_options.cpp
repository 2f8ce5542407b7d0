#include "model/assembler_options.hpp"

#include "model/source.hpp"
#include "support/error.hpp"
#include "support/fields.hpp"

#include <algorithm>
#include <map>

namespace libcaps {
namespace {

// Reads an integer of 64 bits as the assembler does: in decimal, or after 0x, 0b, 0o or 0.
std::optional<int64_t> parse_symbol_value(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  const std::string prefix = lower(text.substr(0, 2));
  std::optional<uint64_t> value;
  if (prefix == "0x") {
    value = parse_number(text.substr(2), 16);
  } else if (prefix == "0b" || prefix == "0o") {
    value = parse_number(text.substr(2), prefix == "0b" ? 2 : 8);
  } else {
    value = parse_number(text, text.starts_with('0') ? 8 : 10);
  }
  if (!value || *value > uint64_t{INT64_MAX} + (is_negative ? 1 : 0)) {
    return std::nullopt;
  }
  return static_cast<int64_t>(is_negative ? -*value : *value);
}

} // namespace

// libLLVM has no --defsym, so every back end gets .equiv, which does the same in each version of
// LLVM. A carriage return ends a statement but not a line, so line numbers do not move.
void AssemblerOptions::define_symbols(const Strings& defsyms) {
  std::map<std::string_view, int64_t> symbols;
  for (const std::string_view defsym : defsyms) {
    const size_t equals = defsym.find('=');
    const std::string_view name = defsym.substr(0, equals);
    if (equals == std::string_view::npos || !is_symbol_name(name)) {
      throw Error(CAPS_BAD_INPUT, "a defsym is NAME=VALUE, and {} is not", quote(defsym));
    }
    const auto value = parse_symbol_value(defsym.substr(equals + 1));
    if (!value) {
      throw Error(CAPS_BAD_INPUT, "the value of the defsym {} is not an integer of 64 bits",
                  quote(defsym));
    }
    symbols[name] = *value;
  }
  for (const auto& [name, value] : symbols) {
    definitions += fmt::format(".equiv {}, {}\r", name, value);
  }
}

void AssemblerOptions::add_features(const Strings& lists) {
  const auto is_allowed = [](char c) { return is_word_character(c) || c == '-' || c == '.'; };
  for (const std::string& list : lists) {
    const auto words = split(list, ",");
    if (words.empty()) {
      throw Error(CAPS_BAD_INPUT, "a feature is empty");
    }
    for (const std::string_view word : words) {
      const bool has_sign = word[0] == '+' || word[0] == '-';
      const std::string name = lower(word.substr(has_sign ? 1 : 0));
      // LLVM takes these two as requests to print a list.
      if (name.empty() || name == "help" || name == "cpuhelp" ||
          !std::ranges::all_of(name, is_allowed)) {
        throw Error(CAPS_BAD_INPUT, "{} is not a feature, such as +real-true16", quote(word));
      }
      features.push_back((has_sign ? word[0] : '+') + name);
    }
  }
}

std::string AssemblerOptions::encoded() const {
  FieldWriter row;
  row.texts(include_folders).texts(features).text(definitions);
  return row.number(only_instructions ? 1 : 0).take();
}

AssemblerOptions AssemblerOptions::decode(std::string_view text) {
  FieldReader row(text);
  return {row.texts(), row.texts(), std::string(row.text()), row.number() != 0};
}

} // namespace libcaps
