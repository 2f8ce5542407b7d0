#include "model/argument.hpp"

#include <algorithm>

namespace libcaps {

void Argument::check_choice() const {
  if (choices.empty()) {
    return;
  }
  std::string& value = *std::get<std::string*>(field);
  value = lower(value);
  if (const auto allowed = split(choices, "|"); std::ranges::count(allowed, value) == 0) {
    throw Error(CAPS_BAD_INPUT, "the {} must be one of {}, not {}", name, join(allowed, ", "),
                quote(value));
  }
}

} // namespace libcaps
