#include "support/scratch.hpp"

#include "support/error.hpp"
#include "support/stall.hpp"

#include <cstdlib>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace libcaps {
namespace {

constexpr std::string_view k_scratch_prefix = "libcaps-scratch-";

Fd open_folder(const std::string& path) {
  return Fd(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

size_t sweep(const std::string& parent) {
  size_t removed = 0;
  for (const std::string& name : list_folder(parent)) {
    const std::string path = fmt::format("{}/{}", parent, name);
    const Fd folder = name.starts_with(k_scratch_prefix) ? open_folder(path) : Fd();
    struct stat status{};
    if (folder && fstat(folder.get(), &status) == 0 && status.st_uid == geteuid() &&
        flock(folder.get(), LOCK_EX | LOCK_NB) == 0) {
      remove_tree(path);
      ++removed;
    }
  }
  return removed;
}

} // namespace

ScratchFolder::ScratchFolder(const std::string& parent) {
  // A sweep may take the folder between its making and its locking.
  do {
    m_path = fmt::format("{}/{}XXXXXX", parent, k_scratch_prefix);
    if (mkdtemp(m_path.data()) == nullptr) {
      throw Error(CAPS_SYSTEM_ERROR, "cannot make a temporary folder in {} (TMPDIR): {}",
                  quote(parent), errno_text(errno));
    }
    m_lock = open_folder(m_path);
    flock(m_lock.get(), LOCK_EX);
  } while (access(m_path.c_str(), F_OK) != 0);
}

void sweep_scratch_folders(const std::string& parent) {
  (void)attempt([&] { return file_call(parent, sweep); }); // a stalled one is left for later
}

} // namespace libcaps
