#pragma once

#include "queries/context.hpp"
#include "toolchain/discovery.hpp"

struct caps_target {
  libcaps::Target target;
  std::string name;
  libcaps::Values values;
};

struct caps_toolchain {
  explicit caps_toolchain(libcaps::Services::Use use)
      : toolchains(std::make_shared<libcaps::Services>(use)) {}

  libcaps::Context context() { return {toolchains, provider}; }

  libcaps::Toolchains toolchains;
  std::shared_ptr<libcaps::Provider> provider;

  // What caps_is_current() checks.
  std::string named;
  std::optional<libcaps::ToolchainChoice> choice; // none for a snapshot
  libcaps::WatchedPaths watched;

  // A list that only grows, so that it needs no lock for fork() to catch held.
  struct KnownTarget {
    caps_target target;
    KnownTarget* next;
  };
  std::atomic<KnownTarget*> known_targets = nullptr;
};
