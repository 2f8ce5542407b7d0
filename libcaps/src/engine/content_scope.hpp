// The scope under which a compiler's answers are stored: a hash of every byte of its files. So a
// cache that was saved and restored serves the same files under new inodes. A row under the
// fingerprint remembers the hash for as long as the files' stamps are the same.
#pragma once

#include "engine/store/store.hpp"
#include "support/stall.hpp"
#include "toolchain/toolchain.hpp"

namespace libcaps {

// Empty if these files have not been hashed.
std::string recorded_content_scope(Store& store, const Toolchain& toolchain);

// Whether files with the same build ids and sizes have been. Only their hash can say more.
bool has_seen_likeness(Store& store, const Toolchain& toolchain);

// Hashes the files on threads of its own.
class ContentHashing {
public:
  explicit ContentHashing(const Toolchain& toolchain);

  // Waits for the hash. Records nothing if a file could not be read, or changed meanwhile.
  void record(Store& store);

private:
  struct HashedFile {
    std::shared_ptr<std::string> digest;
    FileThread thread;
  };

  const Toolchain& m_toolchain;
  std::vector<HashedFile> m_files;
};

} // namespace libcaps
