#pragma once

#include "engine/session.hpp"

namespace libcaps {

// The toolchains that a caller may use: any on the host, or only those of the daemon.
class Toolchains {
public:
  explicit Toolchains(std::shared_ptr<Services> services) : m_services(std::move(services)) {}
  virtual ~Toolchains() = default;

  // The default if `name` is empty. Throws CAPS_NO_TOOLCHAIN.
  virtual std::shared_ptr<Session> open(const std::string& name, Reach reach);
  virtual std::vector<std::shared_ptr<Session>> all();

  [[nodiscard]] Services& services() const { return *m_services; }

protected:
  [[nodiscard]] std::shared_ptr<Session> session_for(Toolchain toolchain) const {
    return std::make_shared<Session>(std::move(toolchain), m_services);
  }

private:
  std::shared_ptr<Services> m_services;
};

} // namespace libcaps
