#pragma once

#include "support/socket.hpp"

namespace capsctl {

// One line on a terminal's stderr, once work has taken a second. It is erased at the end.
class Progress {
public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(size_t files_read, std::string_view path);

private:
  std::optional<libcaps::Deadline> m_next;
  bool m_is_shown = false;
};

} // namespace capsctl
