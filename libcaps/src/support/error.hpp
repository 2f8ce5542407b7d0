#pragma once

#include "support/text.hpp"

#include <caps/caps.h>

#include <optional>
#include <stdexcept>
#include <utility>
#include <variant>

namespace libcaps {

// The one exception of the library. Each interface turns its status into its own kind of error.
class Error : public std::runtime_error {
public:
  Error(caps_status status, const std::string& message)
      : std::runtime_error(message), m_status(status) {}

  template <typename First, typename... Rest>
  Error(caps_status status, fmt::format_string<const First&, const Rest&...> format,
        const First& first, const Rest&... rest)
      : Error(status, fmt::format(format, first, rest...)) {}

  [[nodiscard]] caps_status status() const { return m_status; }

private:
  caps_status m_status;
};

// The name of a status in JSON and Varlink, such as "UnsupportedTarget".
const char* status_name(caps_status status);

// From 0 for success, by way of "no" and "asked wrongly", to 3 for "could not answer".
constexpr int severity(caps_status status) {
  if (status == CAPS_OK || status == CAPS_ABSENT) {
    return status == CAPS_OK ? 0 : 1;
  }
  return status == CAPS_BAD_INPUT ? 2 : 3;
}

std::string errno_text(int number);

// One of several answers, any of which may fail without costing the others.
template <typename T> class Result {
public:
  Result(T value) : m_content(std::move(value)) {}
  Result(Error error) : m_content(std::move(error)) {}

  [[nodiscard]] const Error* error() const { return std::get_if<Error>(&m_content); }

  // Throws the error, if that is what this holds.
  [[nodiscard]] const T& value() const {
    if (const Error* failure = error()) {
      throw Error(*failure);
    }
    return std::get<T>(m_content);
  }

  // The function's result for the value, or the same error.
  template <typename Function> [[nodiscard]] auto map(Function function) const {
    using Mapped = Result<decltype(function(value()))>;
    return error() != nullptr ? Mapped(*error()) : Mapped(function(value()));
  }

private:
  std::variant<T, Error> m_content;
};

// The function's result, or the Error that it threw.
template <typename Function> auto attempt(Function function) -> Result<decltype(function())> {
  try {
    return function();
  } catch (const Error& error) {
    return error;
  }
}

using Errors = std::vector<Error>;

// A result of which some parts may have failed without costing the others.
template <typename T> struct Partial {
  T value;
  Errors errors;
  Strings warnings;
};

// Passes over one that is already there, and any past the first hundred.
void add_error(Errors& errors, const Error& error);

void append_messages(Strings& texts, const Errors& errors);

// The most severe, or null if there is none.
const Error* worst_of(const Errors& errors);

} // namespace libcaps
