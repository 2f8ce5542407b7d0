#pragma once

#include "settings.hpp"

namespace capsd {

// Serves until SIGTERM or SIGINT. Throws if it cannot start.
void run_daemon(const CommandLine& command_line);

} // namespace capsd
