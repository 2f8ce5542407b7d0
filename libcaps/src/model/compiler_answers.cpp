#include "model/compiler_answers.hpp"

#include "support/fields.hpp"

namespace libcaps {

std::string BuiltinCall::encoded() const { return FieldWriter().text(source).text(needs).take(); }

BuiltinCall BuiltinCall::decode(std::string_view answer) {
  FieldReader row(answer);
  return {std::string(row.text()), std::string(row.text())};
}

std::string BuiltinVerdict::encoded() const {
  FieldWriter row;
  return row.number(static_cast<uint64_t>(outcome))
      .text(signature)
      .text(message)
      .text(source)
      .take();
}

BuiltinVerdict BuiltinVerdict::decode(std::string_view answer) {
  FieldReader row(answer);
  const auto text = [&row] { return std::string(row.text()); };
  return {static_cast<Outcome>(row.number()), text(), text(), text()};
}

Macros decode_macros(std::string_view answer) {
  Macros macros;
  for (std::string_view line : split(answer, "\n")) {
    if (constexpr std::string_view start = "#define "; line.starts_with(start)) {
      line.remove_prefix(start.size());
      const size_t space = std::min(line.find(' '), line.size());
      macros.emplace(line.substr(0, space), trim(line.substr(space)));
    }
  }
  return macros;
}

std::string Compilation::encoded() const {
  FieldWriter row;
  row.number(static_cast<uint64_t>(outcome)).number(used_headers ? 1 : 0);
  for (const CompilerMessage& message : messages) {
    row.text(message.file).number(message.line).text(message.severity).text(message.text);
  }
  return row.take();
}

Compilation Compilation::decode(std::string_view answer) {
  FieldReader row(answer);
  const auto text = [&row] { return std::string(row.text()); };
  Compilation compilation{static_cast<Outcome>(row.number()), row.number() != 0};
  while (!row.done()) {
    compilation.messages.push_back({text(), row.number(), text(), text()});
  }
  return compilation;
}

std::string Snippet::encoded() const {
  return FieldWriter().text(name).text(source).texts(flags).take();
}

Snippet Snippet::decode(std::string_view text) {
  FieldReader row(text);
  return {std::string(row.text()), std::string(row.text()), row.texts()};
}

std::string encode_failure(const Error& error) {
  return "!" + FieldWriter().number(error.status()).text(error.what()).take();
}

std::optional<Error> decode_failure(std::string_view answer) {
  if (!answer.starts_with('!')) {
    return std::nullopt;
  }
  FieldReader row(answer.substr(1));
  const auto status = static_cast<caps_status>(row.number());
  return Error(status, std::string(row.text()));
}

Strings split_command_line(std::string_view text) {
  Strings words;
  bool is_in_word = false;
  char open_quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (open_quote == 0 && contains(k_blanks, {&c, 1})) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) {
      words.emplace_back();
    }
    if (c == '\\' && at + 1 < text.size()) {
      words.back() += text[++at];
    } else if (open_quote != 0 ? c == open_quote : c == '"' || c == '\'') {
      open_quote = open_quote != 0 ? '\0' : c;
    } else {
      words.back() += c;
    }
  }
  return words;
}

} // namespace libcaps
