#include "engine/engine.hpp"

namespace libcaps {

Engine::Engine(Use use, std::string cache_folder, uint64_t cache_limit)
    : m_use(use), m_store(use == Use::no_cache
                              ? nullptr
                              : std::make_unique<Store>(std::move(cache_folder), cache_limit)) {}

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
