#pragma once

#include <utility>

namespace libcaps {

// Runs an action when its scope ends, however it ends.
template <typename Action> class ScopeExit {
public:
  explicit ScopeExit(Action action) : m_action(std::move(action)) {}
  ScopeExit(const ScopeExit&) = delete;
  ScopeExit& operator=(const ScopeExit&) = delete;
  ~ScopeExit() { m_action(); }

private:
  Action m_action;
};

} // namespace libcaps
