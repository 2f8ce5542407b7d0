#pragma once

#include "command.hpp"

#include <memory>

namespace capsctl {

struct Invocation {
  const Command* command = nullptr; // null once help or the version has been printed
  std::shared_ptr<Json> arguments;  // of the operation
  std::shared_ptr<Json> settings;   // the common and the display options

  [[nodiscard]] Arguments argument() const { return Arguments(*arguments); }
  [[nodiscard]] Arguments setting() const { return Arguments(*settings); }
};

// Throws CAPS_BAD_INPUT for wrong usage.
Invocation parse_command_line(Strings words);

} // namespace capsctl
