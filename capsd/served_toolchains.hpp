#pragma once

#include "engine/toolchains.hpp"

namespace capsd {

using namespace libcaps;

// The toolchains that the admin listed or the daemon discovered. A client can only choose among
// them. Thread-safe.
class ServedToolchains {
public:
  using Sessions = std::vector<std::shared_ptr<Session>>;

  // `on_new` hears of each toolchain when it is first found, and again when it has been replaced.
  ServedToolchains(std::shared_ptr<Engine> engine,
                   std::function<void(const std::shared_ptr<Session>&)> on_new)
      : m_engine(std::move(engine)), m_on_new(std::move(on_new)) {}

  // No names: all that are installed.
  void serve(Strings names);

  // Looks for them again.
  void refresh();

  // These look again first if a file has changed. The second throws CAPS_NO_TOOLCHAIN.
  Sessions current();
  std::shared_ptr<Session> default_session();

  // One that is served, or its compiler. Null if there is none.
  std::shared_ptr<Session> with_fingerprint(std::string_view fingerprint);

  [[nodiscard]] const std::shared_ptr<Engine>& engine() const { return m_engine; }

private:
  void look_again();

  std::shared_ptr<Engine> m_engine;
  std::function<void(const std::shared_ptr<Session>&)> m_on_new;
  std::mutex m_mutex;
  Strings m_names;
  Sessions m_sessions; // the default first, unless that has an error
  std::optional<Error> m_default_error;
  Strings m_complaints; // already logged
};

} // namespace capsd
