#include "engine/question.hpp"

#include "catalogue/builtins.hpp"
#include "model/source.hpp"
#include "support/file.hpp"

#include <algorithm>

namespace libcaps {
namespace {

using Kind = Question::Kind;

bool has_safe_text(const Question& question) {
  switch (question.kind) {
  case Kind::description:
  case Kind::mnemonics:
  case Kind::limits:
  case Kind::constants:
  case Kind::probes:
  case Kind::instruction_set:
  case Kind::builtin_names:
    return question.text.empty() && !question.wave64;
  case Kind::macros:
    return question.text.empty();
  case Kind::builtin_call:
  case Kind::builtin:
    return is_builtin_name(question.text);
  case Kind::existence: {
    const auto words = split(question.text, " ");
    return words.size() <= k_mnemonics_per_question && std::ranges::all_of(words, is_mnemonic);
  }
  case Kind::line:
  case Kind::line_encoding:
    return plain_line(question.text) == question.text;
  default:
    return false;
  }
}

bool has_canonical_target(const Question& question) {
  if (question.kind == Kind::description || question.kind == Kind::mnemonics ||
      question.kind == Kind::builtin_names || question.kind == Kind::builtin_call) {
    return question.target.empty();
  }
  const Target target = parse_target(question.target);
  if (question.kind == Kind::constants) {
    return target.processor == question.target;
  }
  // Only the toolchain knows the wave sizes of a processor that the catalogue lacks.
  return target.name() == question.target && (!question.wave64 || target.entry == nullptr ||
                                              (target.has_wave(32) && target.has_wave(64)));
}

} // namespace

std::string Question::key() const {
  std::string key{static_cast<char>(kind), wave64 ? 'w' : '-'};
  key.reserve(key.size() + target.size() + 1 + text.size());
  key.append(target).append(" ").append(text);
  return key;
}

Question Question::from_key(std::string_view key) {
  if (const size_t space = key.find(' ', 2); space != std::string_view::npos) {
    Question question{static_cast<Kind>(key[0]), std::string(key.substr(2, space - 2)),
                      key[1] == 'w', std::string(key.substr(space + 1))};
    if (has_safe_text(question) && has_canonical_target(question)) {
      return question;
    }
  }
  throw Error(CAPS_BAD_INPUT, "{} is not a question that the daemon takes", quote(key));
}

bool Question::is_safe() const {
  return !options && kind != Kind::source && kind != Kind::source_encoding &&
         kind != Kind::round_trip && kind != Kind::flag && kind != Kind::snippet;
}

bool Question::is_for_compiler() const {
  return kind == Kind::builtin_names || kind == Kind::builtin_call || kind == Kind::builtin ||
         kind == Kind::macros || kind == Kind::flag || kind == Kind::snippet;
}

bool Question::is_batched() const {
  return kind == Kind::line || kind == Kind::line_encoding || kind == Kind::round_trip ||
         kind == Kind::builtin_call || kind == Kind::builtin || kind == Kind::flag;
}

Question verdict_question(const Target& target, int wave, std::string_view text, bool encoding,
                          const SharedOptions& options) {
  if (text.size() > k_largest_input) {
    throw Error(CAPS_BAD_INPUT, "a source may have {} MiB at most", k_largest_input >> 20);
  }
  const bool wave64 = target.needs_wave64(wave);
  if (const auto line = plain_line(text)) {
    return {encoding ? Kind::line_encoding : Kind::line, target.name(), wave64, std::string(*line),
            options && options->affect_plain_lines() ? options : nullptr};
  }
  return {encoding ? Kind::source_encoding : Kind::source, target.name(), wave64,
          normalised_source(text), options};
}

bool is_mnemonic(std::string_view word) {
  const auto is_allowed = [](char c) { return (c >= 'a' && c <= 'z') || is_digit(c) || c == '_'; };
  return !word.empty() && word.size() <= 100 && is_letter(word[0]) &&
         std::ranges::all_of(word, is_allowed);
}

} // namespace libcaps
