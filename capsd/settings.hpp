#pragma once

#include "support/socket.hpp"

namespace capsd {

using namespace libcaps;

struct Settings {
  std::string socket;
  std::string cache_folder;
  uint64_t cache_size = 0;
  Strings toolchains; // none: all that are installed
  size_t workers = 4;
  Duration worker_idle{30'000};
  Duration connection_idle{300'000};
  size_t connections_per_user = 2048;
  bool warms = true;
  Strings builtin_targets; // those whose builtins are warmed too
  std::string log_level = "info";
};

// What the command line says, which wins over the config file.
struct CommandLine {
  std::string config_file; // empty: the system's, which need not exist
  Settings given;
  bool only_checks = false;
};

// Exits after --help and --version, and for wrong usage.
CommandLine parse_command_line(int argc, char** argv);

// Throws CAPS_BAD_INPUT, naming the setting at fault.
Settings load_settings(const CommandLine& command_line);

} // namespace capsd
