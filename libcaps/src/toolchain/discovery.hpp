#pragma once

#include "toolchain/hipcc.hpp"
#include "toolchain/toolchain.hpp"

namespace libcaps {

// What decides the toolchain: `named` if there is one, else CAPS_TOOLCHAIN, else ROCM_PATH.
struct ToolchainChoice {
  explicit ToolchainChoice(std::string_view named);

  std::string name; // a path, a prefix, or a name on PATH; empty for the system's default
  bool from_rocm_path = false;
  std::string search_path; // PATH, where it matters

  bool operator==(const ToolchainChoice&) const = default;
};

// For a launcher, the result is the compiler that it runs. Throws CAPS_NO_TOOLCHAIN with the cause.
Toolchain find_toolchain(const ToolchainChoice& choice, const HipccSettingsSource& settings = {});

// The toolchain that does the work when `command`, a file or ccache and a compiler, is run.
Toolchain identify_command(const Strings& command, const HipccSettingsSource& settings,
                           WatchedPaths watched);

struct InstalledToolchains {
  std::vector<Toolchain> toolchains; // each once, the default first
  Errors stalls;                     // of the places that could not be looked at
  WatchedPaths watched;              // where a new one would appear
};

InstalledToolchains installed_toolchains();

} // namespace libcaps
