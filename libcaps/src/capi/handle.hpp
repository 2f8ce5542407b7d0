#pragma once

#include "queries/context.hpp"
#include "support/stall.hpp"
#include "toolchain/discovery.hpp"

struct caps_target {
  libcaps::Target target;
  std::string name;
  libcaps::Values values;
};

struct caps_toolchain {
  explicit caps_toolchain(libcaps::Engine::Use use, libcaps::EngineSettings settings = {})
      : time_limit(settings.time_limit),
        toolchains(std::make_shared<libcaps::Engine>(use, std::move(settings))) {}

  // For one call.
  libcaps::Context context();

  libcaps::Duration time_limit; // zero for the default
  libcaps::Toolchains toolchains;
  std::shared_ptr<libcaps::Session> session;   // null for a snapshot
  std::shared_ptr<libcaps::Provider> snapshot; // null for a toolchain

  std::string path;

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
