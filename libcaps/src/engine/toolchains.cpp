#include "engine/toolchains.hpp"

#include "support/stall.hpp"
#include "toolchain/discovery.hpp"

namespace libcaps {

std::shared_ptr<Session> Toolchains::open(const std::string& name) {
  // A search that has stalled may go on when the engine is gone.
  const auto hipcc_settings = [weak = std::weak_ptr(m_engine)] {
    const std::shared_ptr<Engine> engine = weak.lock();
    Store* store = engine ? engine->store() : nullptr;
    return HipccSettings{store != nullptr ? store->folder() : "",
                         engine ? engine->time_limit() : time_limit()};
  };
  return std::make_shared<Session>(find_toolchain(ToolchainChoice(name), hipcc_settings), m_engine);
}

Partial<Sessions> Toolchains::all() {
  InstalledToolchains installed = installed_toolchains();
  Partial<Sessions> sessions{.errors = std::move(installed.stalls)};
  for (Toolchain& toolchain : installed.toolchains) {
    sessions.value.push_back(std::make_shared<Session>(std::move(toolchain), m_engine));
  }
  return sessions;
}

std::shared_ptr<Session> Toolchains::for_new_call(std::shared_ptr<Session> session) const {
  return session->is_reusable() ? std::move(session)
                                : std::make_shared<Session>(session->toolchain(), m_engine);
}

} // namespace libcaps
