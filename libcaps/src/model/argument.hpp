// What the structs that libcaps/operations declares are made of. They are in the generated api.hpp.
#pragma once

#include "support/error.hpp"

#include <map>

namespace libcaps {

template <typename T> using ByName = std::map<std::string, T, std::less<>>;
using Scalar = std::variant<std::monostate, bool, int64_t, std::string>;

// A list that was left out has none.
template <typename T> std::span<const T> items_of(const std::optional<std::vector<T>>& list) {
  return list ? std::span<const T>(*list) : std::span<const T>();
}

// One member of a request, as the command line and JSON name it.
struct Argument {
  using Field =
      std::variant<bool*, uint32_t*, std::optional<uint32_t>*, std::string*,
                   std::optional<std::string>*, Strings*, std::optional<Strings>*,
                   std::optional<std::vector<uint32_t>>*, std::optional<ByName<std::string>>*>;

  std::string_view name;
  std::string_view usage; // "--wave", "TARGET" or "LINE..."; empty if capsctl has no word for it
  std::string_view help;
  std::string_view choices; // such as "stats|prune|clear"; empty if it may be any text
  bool is_required = false;
  bool is_local = false;   // the daemon refuses it
  bool is_file = false;    // on the command line it names a file, whose content is the value
  bool is_display = false; // it only changes what capsctl prints
  Field field;

  [[nodiscard]] bool is_option() const { return usage.starts_with('-'); }
  [[nodiscard]] bool is_positional() const { return !usage.empty() && !is_option(); }
  [[nodiscard]] bool is_flag() const { return std::holds_alternative<bool*>(field); }
  [[nodiscard]] bool is_number() const { return holds<uint32_t>(); }
  [[nodiscard]] bool is_list() const { return holds<Strings>(); }

  // Puts the value in lower case if it must be one of the choices, and throws if it is none.
  void check_choice() const;

private:
  template <typename T> [[nodiscard]] bool holds() const {
    return std::holds_alternative<T*>(field) || std::holds_alternative<std::optional<T>*>(field);
  }
};

using Arguments = std::vector<Argument>;

// A missing, unknown or mistyped argument. Varlink has an error of its own for it.
class InvalidArgument : public Error {
public:
  InvalidArgument(std::string_view name, std::string_view fault)
      : Error(CAPS_BAD_INPUT, "the argument {} {}", quote(name), fault), m_name(name) {}

  [[nodiscard]] const std::string& name() const { return m_name; }

private:
  std::string m_name;
};

} // namespace libcaps
