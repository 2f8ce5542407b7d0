#pragma once

#include "support/json.hpp"

namespace libcaps {

// A missing, unknown or mistyped argument. Varlink has an error of its own for it.
class InvalidArgument : public Error {
public:
  InvalidArgument(std::string_view name, std::string_view fault)
      : Error(CAPS_BAD_INPUT, "the argument {} {}", quote(name), fault), m_name(name) {}

  [[nodiscard]] const std::string& name() const { return m_name; }

private:
  std::string m_name;
};

// The named arguments of an operation. Null counts as not given.
class Arguments {
public:
  explicit Arguments(const Json& object) : m_object(object) {}

  [[nodiscard]] const Json& operator[](std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const;

  // Each is empty, false or 0 if not given.
  [[nodiscard]] const std::string& text(std::string_view name) const;
  [[nodiscard]] Strings texts(std::string_view name) const; // one text counts as a list of one
  [[nodiscard]] bool flag(std::string_view name) const;
  [[nodiscard]] uint32_t number(std::string_view name) const;

  // Throws if the argument is not given.
  [[nodiscard]] const Arguments& with(std::string_view name) const;

private:
  const Json& m_object;
};

} // namespace libcaps
