#include "engine/toolchains.hpp"

#include "engine/workers/launch.hpp"
#include "toolchain/discovery.hpp"

namespace libcaps {

std::shared_ptr<Session> Toolchains::open(const std::string& name, Reach /*reach*/) {
  return session_for(find_toolchain(ToolchainChoice(name), [&] {
    Store* store = m_services->store();
    return HipccSettings{store != nullptr ? store->shared_folder() : "", time_limit()};
  }));
}

std::vector<std::shared_ptr<Session>> Toolchains::all() {
  std::vector<std::shared_ptr<Session>> sessions;
  for (Toolchain& toolchain : installed_toolchains()) {
    sessions.push_back(session_for(std::move(toolchain)));
  }
  return sessions;
}

} // namespace libcaps
