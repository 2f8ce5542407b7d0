#include "model/answers.hpp"

#include "support/error.hpp"
#include "support/fields.hpp"

#include <algorithm>

namespace libcaps {

bool Description::knows(std::string_view processor) const {
  return std::ranges::find(targets, processor) != targets.end();
}

std::string Description::encoded() const {
  FieldWriter row;
  row.text(id).text(kind).text(version).text(llvm_version).texts(targets);
  return row.number(is_self_contained ? 1 : 0).number(static_cast<uint64_t>(triple_form)).take();
}

Description Description::decode(std::string_view answer) {
  FieldReader row(answer);
  const auto text = [&row] { return std::string(row.text()); };
  return {text(),
          text(),
          text(),
          text(),
          row.texts(),
          row.number() != 0,
          !row.done() && row.number() != 0 ? TripleForm::amdgpu : TripleForm::amdgcn};
}

Encodings::Encodings(std::string_view row) : m_row(row) {
  for_each([this](const Encoding&) { ++m_size; });
}

void Encodings::add(const Encoding& encoding) {
  FieldWriter row;
  m_row +=
      row.number(encoding.line).text(encoding.bytes).text(encoding.file).text(encoding.text).take();
  ++m_size;
}

void Encodings::for_each(const std::function<void(const Encoding&)>& visit) const {
  for (FieldReader row(m_row); !row.done();) {
    visit({row.number(), row.text(), row.text(), row.text()});
  }
}

std::string_view Verdict::objection() const {
  const auto first = std::ranges::find_if(diagnostics, &Diagnostic::is_error);
  return accepted || first == diagnostics.end() ? "" : std::string_view(first->message);
}

std::string Verdict::encoded() const {
  FieldWriter row;
  row.number(accepted ? 1 : 0).number(diagnostics.size());
  for (const Diagnostic& each : diagnostics) {
    row.number(each.line).number(each.is_error ? 1 : 0).text(each.message);
    row.text(each.included.file).text(each.included.text);
  }
  return row.text(encodings.row()).take();
}

Verdict Verdict::decode(std::string_view answer) {
  FieldReader row(answer);
  const auto text = [&row] { return std::string(row.text()); };
  Verdict verdict;
  verdict.accepted = row.number() != 0;
  for (uint64_t count = row.number(); count > 0; --count) {
    verdict.diagnostics.push_back({row.number(), row.number() != 0, text(), {text(), text()}});
  }
  verdict.encodings = Encodings(row.text());
  return verdict;
}

std::string RoundTrip::encoded() const {
  return FieldWriter().text(disassembly).text(problem).take();
}

RoundTrip RoundTrip::decode(std::string_view answer) {
  FieldReader row(answer);
  return {std::string(row.text()), std::string(row.text())};
}

// Few messages are distinct, so each is written only once, and is referred to by number after that.
std::string encode_objections(const Strings& objections) {
  FieldWriter row;
  std::vector<std::string_view> seen;
  for (const std::string_view objection : objections) {
    const auto index = static_cast<size_t>(std::ranges::find(seen, objection) - seen.begin());
    row.number(index);
    if (index == seen.size()) {
      row.text(seen.emplace_back(objection));
    }
  }
  return row.take();
}

std::vector<std::string_view> decode_objections(std::string_view answer) {
  FieldReader row(answer);
  std::vector<std::string_view> seen;
  std::vector<std::string_view> objections;
  objections.reserve(answer.size() / 2); // no entry is shorter
  while (!row.done()) {
    const uint64_t index = row.number();
    objections.push_back(index < seen.size() ? seen[index] : seen.emplace_back(row.text()));
  }
  return objections;
}

Existence existence_of(std::string_view objection) {
  if (objection.starts_with(k_unknown_mnemonic)) {
    return Existence::unknown_name;
  }
  // LLVM checks the mnemonic before its operands, so any objection to those shows that it exists.
  if (contains(objection, "not supported")) {
    return contains(objection, "instruction") ? Existence::not_on_target : Existence::exists;
  }
  if (objection.empty() || contains(objection, "operand") || contains(objection, "expected") ||
      contains(objection, "requires wavesize")) {
    return Existence::exists;
  }
  throw Error(CAPS_NOT_KNOWN, "cannot tell whether an instruction exists from the words {}",
              quote(objection));
}

std::string encode_constants(const Constants& constants) {
  std::string answer;
  for (const auto& [name, value] : constants) {
    answer += fmt::format("{} {}\n", name, value ? std::to_string(*value) : "absent");
  }
  return answer;
}

Constants decode_constants(std::string_view answer) {
  Constants constants;
  for (const std::string_view line : split(answer, "\n")) {
    const auto words = split(line, " ");
    if (words.size() != 2 || (words[1] != "absent" && !parse_number(words[1]))) {
      throw Error(CAPS_SYSTEM_ERROR, "{} is not a constant and its value", quote(line));
    }
    constants.emplace(words[0], parse_number(words[1]));
  }
  return constants;
}

} // namespace libcaps
