// Which files a toolchain is made of, found without running or loading any of them.
#pragma once

#include "support/error.hpp"
#include "toolchain/watched_paths.hpp"

namespace libcaps {

enum class Backend { comgr, llvm_library, executable };

struct ToolchainFile {
  std::string path;
  FileStamp stamp;
  std::string build_id;
};

struct Toolchain {
  std::string path;
  Backend backend = Backend::executable;
  std::vector<ToolchainFile> files; // its own, then the libraries that do its assembling

  // Covers the build ids and stamps of the files, and the catalogue. Answers are cached under it.
  std::string fingerprint;

  // False for a script, which may run anything, and while a file has changed too recently for its
  // stamp to be trusted.
  bool is_cacheable = true;

  WatchedPaths watched;

  [[nodiscard]] bool files_unchanged() const;
};

Error toolchain_changed(const Toolchain& toolchain);

// Whether a library of this name takes part in assembling.
bool is_assembling_library(std::string_view path);

// The toolchain whose library or executable is at `path`. Throws CAPS_NO_TOOLCHAIN with the cause.
Toolchain identify_toolchain(const std::string& path, WatchedPaths watched = {});

} // namespace libcaps
