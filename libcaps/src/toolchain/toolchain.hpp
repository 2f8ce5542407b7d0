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
  std::string path;     // the library or program that does the work
  std::string launcher; // the hipcc, amdclang or ccache that was named and runs it; empty if none
  std::string prefix;   // the one that it was found in, if a prefix was chosen
  Backend backend = Backend::executable;
  std::vector<ToolchainFile> files; // its own, then the libraries that do its assembling

  // Covers the build ids and stamps of the files, and the catalogue. Answers are cached under it.
  std::string fingerprint;

  // What the fingerprint covers but for the stamps. Copies of the files have the same, and so may
  // files that were patched.
  std::string likeness;

  // False for a script, which may run anything, and while a file has changed too recently for its
  // stamp to be trusted.
  bool is_cacheable = true;

  // For a wrapper, the caller's variables that a launcher behind it would read, as NAME=value.
  Strings variables;

  WatchedPaths watched;

  // Whether it is a script, or a program that neither links LLVM nor is large enough to hold clang.
  [[nodiscard]] bool may_be_wrapper() const;

  [[nodiscard]] bool files_unchanged() const;

  // The whole libLLVM among its files, or null if LLVM is linked into them or split into parts.
  [[nodiscard]] const ToolchainFile* llvm_library() const;
};

Error toolchain_changed(const Toolchain& toolchain);

// For the stem "libLLVM": libLLVM.so.22.1 and libLLVM-15.so.1, but not the part libLLVMCore.so.
bool is_whole_library(std::string_view name, std::string_view stem);

// Whether a library of this name takes part in assembling.
bool is_assembling_library(std::string_view path);

// The toolchain whose library or executable is at `path`. Throws CAPS_NO_TOOLCHAIN with the cause.
Toolchain identify_toolchain(const std::string& path, WatchedPaths watched = {});

} // namespace libcaps
