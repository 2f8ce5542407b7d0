#pragma once

#include <atomic>
#include <memory>
#include <unistd.h>

namespace libcaps {

// State that a forked child must not share: its locks may be held by threads that the child lacks,
// and its sockets are the parent's. The child abandons it untouched and makes its own.
template <typename T> class PerProcess {
public:
  PerProcess() = default;
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;
  ~PerProcess() {
    if (const Owned* owned = m_owned.load(); owned != nullptr && owned->pid == getpid()) {
      delete owned;
    }
  }

  template <typename... Arguments> T& get(const Arguments&... arguments) {
    const pid_t pid = getpid();
    Owned* owned = m_owned.load();
    if (owned == nullptr || owned->pid != pid) {
      std::unique_ptr<Owned> fresh(new Owned{pid, T(arguments...)});
      if (m_owned.compare_exchange_strong(owned, fresh.get())) {
        owned = fresh.release();
      }
    }
    return owned->value;
  }

private:
  struct Owned {
    pid_t pid;
    T value;
  };
  std::atomic<Owned*> m_owned = nullptr;
};

} // namespace libcaps
