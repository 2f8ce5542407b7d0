#include "support/error.hpp"

#include <algorithm>
#include <array>
#include <system_error>

namespace libcaps {
namespace {

constexpr std::array k_status_names{"Ok",          "BadInput",          "Absent",
                                    "NoToolchain", "UnsupportedTarget", "ToolchainFailed",
                                    "Timeout",     "ToolchainChanged",  "NotKnown",
                                    "NoDevice",    "SystemError"};
static_assert(k_status_names.size() == CAPS_SYSTEM_ERROR + 1);

} // namespace

const char* status_name(caps_status status) {
  const auto index = static_cast<size_t>(status);
  return index < k_status_names.size() ? k_status_names[index] : "Unknown";
}

void add_error(Errors& errors, const Error& error) {
  constexpr size_t most = 100;
  const auto is_same = [&](const Error& other) {
    return std::string_view(other.what()) == error.what();
  };
  if (errors.size() < most && std::ranges::none_of(errors, is_same)) {
    errors.push_back(error);
  }
}

void append_messages(Strings& texts, const Errors& errors) {
  std::ranges::transform(errors, std::back_inserter(texts), &Error::what);
}

const Error* worst_of(const Errors& errors) {
  const auto worst = std::ranges::max_element(
      errors, {}, [](const Error& error) { return severity(error.status()); });
  return worst == errors.end() ? nullptr : &*worst;
}

std::string errno_text(int number) { return std::generic_category().message(number); }

} // namespace libcaps
