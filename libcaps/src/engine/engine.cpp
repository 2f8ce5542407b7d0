#include "engine/engine.hpp"

#include "support/stall.hpp"

namespace libcaps {

Engine::Engine(Use use, EngineSettings settings)
    : m_use(use), m_settings(std::move(settings)),
      m_store(use == Use::no_cache
                  ? nullptr
                  : std::make_unique<Store>(m_settings.cache_folder, m_settings.cache_limit)) {}

Duration Engine::time_limit() const {
  return m_settings.time_limit != Duration::zero() ? m_settings.time_limit : libcaps::time_limit();
}

void Engine::count(const Counters& more, bool reached_store) {
  if (m_use == Use::no_daemon) {
    Tally& tally = m_tally.get();
    const std::lock_guard lock(tally.mutex);
    tally.counters += more;
  } else if (m_store && reached_store) {
    m_store->count(more);
  }
}

Counters Engine::counted() {
  Tally& tally = m_tally.get();
  const std::lock_guard lock(tally.mutex);
  return tally.counters;
}

} // namespace libcaps
