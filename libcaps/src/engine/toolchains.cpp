#include "engine/toolchains.hpp"

#include "toolchain/discovery.hpp"

namespace libcaps {

std::shared_ptr<Session> Toolchains::open(const std::string& name) {
  const auto hipcc_settings = [this] {
    Store* store = m_engine->store();
    return HipccSettings{store != nullptr ? store->shared_folder() : "", m_engine->time_limit()};
  };
  return std::make_shared<Session>(find_toolchain(ToolchainChoice(name), hipcc_settings), m_engine);
}

std::vector<std::shared_ptr<Session>> Toolchains::all() {
  std::vector<std::shared_ptr<Session>> sessions;
  for (Toolchain& toolchain : installed_toolchains()) {
    sessions.push_back(std::make_shared<Session>(std::move(toolchain), m_engine));
  }
  return sessions;
}

std::shared_ptr<Session> Toolchains::for_new_call(std::shared_ptr<Session> session) const {
  return session->is_reusable() ? std::move(session)
                                : std::make_shared<Session>(session->toolchain(), m_engine);
}

} // namespace libcaps
