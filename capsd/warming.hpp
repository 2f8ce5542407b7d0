#pragma once

#include "lane.hpp"
#include "queries/context.hpp"
#include "settings.hpp"
#include "upkeep.hpp"

namespace capsd {

// Fills the cache for a toolchain before anyone asks, on a thread of its own. It goes a target at a
// time, so that a client who wants one shares that probe, and a stop is prompt.
class Warming {
public:
  Warming(std::shared_ptr<Engine> engine, Upkeep& upkeep)
      : m_engine(std::move(engine)), m_upkeep(upkeep) {}

  void configure(const Settings& settings);
  void warm_keys(const std::shared_ptr<Session>& session);

  // They cost a second a target, so only the listed targets are warmed, whatever `warm` says.
  void warm_builtins(const std::shared_ptr<Session>& session);

  // Drops what is left. The second also waits for the target in hand.
  void cancel() { m_is_cancelled = true; }
  void stop();

private:
  void post(const std::shared_ptr<Session>& session, std::function<void(Context&)> task);

  std::shared_ptr<Engine> m_engine;
  Upkeep& m_upkeep;
  std::atomic<bool> m_warms_keys = false;
  std::atomic<bool> m_is_cancelled = false;
  std::mutex m_mutex;
  Strings m_builtin_targets;
  Lane m_lane{1};
};

} // namespace capsd
