#include "support/fields.hpp"

#include "support/error.hpp"

#include <charconv>

namespace libcaps {
namespace {

[[noreturn]] void malformed() { throw Error(CAPS_SYSTEM_ERROR, "an answer arrived malformed"); }

} // namespace

FieldWriter& FieldWriter::number(uint64_t value) {
  m_row.append(std::to_string(value)) += ':';
  return *this;
}

FieldWriter& FieldWriter::text(std::string_view value) {
  number(value.size()).m_row += value;
  return *this;
}

FieldWriter& FieldWriter::texts(const Strings& values) {
  number(values.size());
  for (const std::string& value : values) {
    text(value);
  }
  return *this;
}

uint64_t FieldReader::number() {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(m_rest.begin(), m_rest.end(), value);
  if (error != std::errc() || end == m_rest.end() || *end != ':') {
    malformed();
  }
  m_rest = {end + 1, m_rest.end()};
  return value;
}

std::string_view FieldReader::text() {
  const uint64_t size = number();
  if (size > m_rest.size()) {
    malformed();
  }
  const std::string_view value = m_rest.substr(0, size);
  m_rest.remove_prefix(size);
  return value;
}

Strings FieldReader::texts() {
  Strings values;
  for (uint64_t count = number(); count > 0; --count) {
    values.emplace_back(text());
  }
  return values;
}

} // namespace libcaps
