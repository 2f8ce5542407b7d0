// A row of fields, each written as "length:bytes". Answers keep this one form from the worker to
// the store and over the socket, so no hop has to re-encode them.
#pragma once

#include "support/text.hpp"

namespace libcaps {

class FieldWriter {
public:
  FieldWriter& text(std::string_view value);
  FieldWriter& number(uint64_t value);
  FieldWriter& texts(const Strings& values);

  std::string take() { return std::move(m_row); }

private:
  std::string m_row;
};

// Throws on a malformed row. The texts it returns point into the row.
class FieldReader {
public:
  explicit FieldReader(std::string_view row) : m_rest(row) {}

  std::string_view text();
  uint64_t number();
  Strings texts();

  [[nodiscard]] bool done() const { return m_rest.empty(); }

private:
  std::string_view m_rest;
};

} // namespace libcaps
