// Private temporary folders that do not outlast their process, even one that is killed: each is
// locked while in use, so a sweep can tell which are abandoned.
#pragma once

#include "support/file.hpp"

namespace libcaps {

class ScratchFolder {
public:
  // Throws CAPS_SYSTEM_ERROR, naming TMPDIR, if `parent` cannot be written to.
  explicit ScratchFolder(const std::string& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { remove_tree(m_path); }

  [[nodiscard]] const std::string& path() const { return m_path; }

private:
  std::string m_path;
  Fd m_lock;
};

// Removes this user's abandoned folders.
void sweep_scratch_folders(const std::string& parent);

} // namespace libcaps
