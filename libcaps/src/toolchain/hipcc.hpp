// The compiler that hipcc runs. Each release looks in other folders, and each distribution patches
// in its own, so hipcc itself is asked. Its reply is kept until something that it reads changes.
#pragma once

#include "toolchain/watched_paths.hpp"

#include <chrono>
#include <functional>

namespace libcaps {

inline constexpr std::array k_hipcc_variables{
    "CUDA_PATH",    "HIP_CLANG_LAUNCHER", "HIP_CLANG_PATH", "HIP_COMPILER",         "HIP_PATH",
    "HIP_PLATFORM", "HIP_ROCCLR_HOME",    "HIP_RUNTIME",    "HIP_USE_PERL_SCRIPTS", "ROCM_PATH"};

struct HipccSettings {
  std::string cache_folder; // it exists and is private; if empty, hipcc is asked every time
  std::chrono::milliseconds time_limit{10'000};
};

// Called only when a hipcc is met, so that other toolchains do not pay for finding the folder.
using HipccSettingsSource = std::function<HipccSettings()>;

// The compiler, after any HIP_CLANG_LAUNCHER. Empty if the file is not AMD's hipcc. `real` is
// `path` without links. Throws CAPS_NO_TOOLCHAIN if hipcc does not say.
Strings hipcc_command(const std::string& path, const std::string& real,
                      const HipccSettingsSource& settings, WatchedPaths& watched);

} // namespace libcaps
