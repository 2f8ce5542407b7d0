#pragma once

#include "engine/toolchains.hpp"

namespace capsd {

using namespace libcaps;

// How long the daemon waits for a file: in a call that may wait, and in one that may not.
inline constexpr Duration k_file_limit{2000};
inline constexpr Duration k_quick_file_limit{20};

// The toolchains that the admin listed or the daemon discovered. A client can only choose among
// them. Thread-safe. Each is checked by itself and under no lock, so one that has stalled delays no
// other.
class ServedToolchains {
public:
  // `on_new` hears of each toolchain when it is first found, and again when it has been replaced.
  ServedToolchains(std::shared_ptr<Engine> engine,
                   std::function<void(const std::shared_ptr<Session>&)> on_new)
      : m_engine(std::move(engine)), m_on_new(std::move(on_new)) {}

  // No names: all that are installed, which refresh() finds. This touches no file.
  void serve(const Strings& names);

  // Checks them all, and gives the paths at which a change would matter.
  Strings refresh();

  // Each of these finds a toolchain again if its files have changed. The errors are those of the
  // toolchains that cannot be used.
  Partial<Sessions> current();
  std::shared_ptr<Session> default_session();

  // Only the one that matched when it was last checked is checked now. Null if it has changed.
  std::shared_ptr<Session> still_matching(const std::function<bool(Session&)>& matches);

  // One that is served, or its compiler. Null if there is none.
  std::shared_ptr<Session> with_fingerprint(std::string_view fingerprint);

  // As they were last checked.
  Sessions known();

  [[nodiscard]] const std::shared_ptr<Engine>& engine() const { return m_engine; }

private:
  struct Served {
    std::string name;
    bool is_discovered = false;
    std::shared_ptr<Session> session; // kept while it is stalled
    std::string complaint;            // the last that was logged
  };
  using List = std::vector<std::shared_ptr<Served>>;

  static bool discovers(const List& served);
  List list();
  std::shared_ptr<Session> session_of(const Served& served);
  std::shared_ptr<Session> checked(Served& served);
  std::shared_ptr<Session> replace(Served& served, const std::shared_ptr<Session>& old);
  Strings discover();

  std::shared_ptr<Engine> m_engine;
  std::function<void(const std::shared_ptr<Session>&)> m_on_new;
  std::mutex m_mutex;
  List m_served; // the default first
};

} // namespace capsd
