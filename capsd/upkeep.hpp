#pragma once

#include "served_toolchains.hpp"

#include <atomic>
#include <thread>

namespace capsd {

// A thread that notices new and replaced toolchains, and tidies up after work. It sleeps until a
// watched file changes or the daemon is used. Answers do not depend on it: each call checks its own
// toolchain, since the kernel does not tell of changes that another host makes.
class Upkeep {
public:
  explicit Upkeep(ServedToolchains& toolchains);
  Upkeep(const Upkeep&) = delete;
  Upkeep& operator=(const Upkeep&) = delete;
  ~Upkeep() { stop(); }

  void start();
  void stop();

  // Both are thread-safe, and never wait.
  void note_work();
  void refresh_soon();

private:
  void run();
  void watch(std::string path);
  Deadline refresh();
  Deadline tidy();

  ServedToolchains& m_toolchains;
  Fd m_changes;
  Fd m_signal;
  std::atomic<bool> m_has_worked = false;
  std::atomic<bool> m_must_refresh = true;
  std::atomic<bool> m_must_stop = false;
  std::thread m_thread;
};

} // namespace capsd
