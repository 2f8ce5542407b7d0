#include "progress.hpp"
#include "support/file.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

namespace capsctl {

using namespace libcaps;

constexpr std::string_view k_erase_line = "\r\x1b[K";

Progress::~Progress() {
  if (m_is_shown) {
    write_all(STDERR_FILENO, k_erase_line);
  }
}

void Progress::show(size_t files_read, std::string_view path) {
  const Deadline now = Clock::now();
  if (!m_next) {
    const bool is_terminal = isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb";
    m_next = is_terminal ? now + std::chrono::seconds(1) : k_never;
  }
  if (now < *m_next) {
    return;
  }
  m_next = now + Duration(100);
  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  // A line that wraps could not be erased.
  const size_t width = (size.ws_col != 0 ? size.ws_col : 80) - 1;
  const std::string line = fmt::format("{} files read; reading {}", files_read, base_name(path));
  write_all(STDERR_FILENO, std::string(k_erase_line) + printable(line.substr(0, width)));
  m_is_shown = true;
}

} // namespace capsctl
