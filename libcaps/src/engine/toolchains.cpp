#include "engine/toolchains.hpp"

#include "toolchain/discovery.hpp"

namespace libcaps {

std::shared_ptr<Session> Toolchains::open(const std::string& name, Reach /*reach*/) {
  return session_for(find_toolchain(ToolchainChoice(name)));
}

std::vector<std::shared_ptr<Session>> Toolchains::all() {
  std::vector<std::shared_ptr<Session>> sessions;
  for (Toolchain& toolchain : installed_toolchains()) {
    sessions.push_back(session_for(std::move(toolchain)));
  }
  return sessions;
}

} // namespace libcaps
