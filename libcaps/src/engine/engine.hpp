#pragma once

#include "engine/daemon_client.hpp"
#include "engine/store/store.hpp"
#include "engine/workers/pool.hpp"
#include "support/per_process.hpp"

namespace libcaps {

// Each that is empty or zero is taken from its variable, or else has its default.
struct EngineSettings {
  std::string cache_folder;
  uint64_t cache_limit = 0;
  std::string socket;
  Duration time_limit{};
};

// The daemon, the store and the workers, shared by the sessions of one handle or one daemon.
class Engine {
public:
  enum class Use { everything, no_daemon, no_cache };

  explicit Engine(Use use = Use::everything, EngineSettings settings = {});

  // Each is null where it is not used.
  [[nodiscard]] Store* store() const { return m_store.get(); }
  DaemonClient* daemon() {
    return m_use == Use::everything ? &m_daemon.get(m_settings.socket) : nullptr;
  }

  WorkerPool& workers() { return m_workers.get(); }

  // How long a toolchain or a driver may take over one step.
  [[nodiscard]] Duration time_limit() const;

  // A client counts in its cache folder, for `status` to read; the daemon, in its memory.
  void count(const Counters& more, bool reached_store);
  Counters counted();

private:
  struct Tally {
    std::mutex mutex;
    Counters counters;
  };

  Use m_use;
  EngineSettings m_settings;
  std::unique_ptr<Store> m_store;
  PerProcess<DaemonClient> m_daemon;
  PerProcess<WorkerPool> m_workers;
  PerProcess<Tally> m_tally;
};

} // namespace libcaps
