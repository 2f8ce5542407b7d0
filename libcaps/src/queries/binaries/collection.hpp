#pragma once

#include "queries/binaries/reader.hpp"

#include <deque>
#include <map>

namespace libcaps {

// The files that one question has read so far, each of them once.
class Collection {
public:
  Collection(Context& context, Strings kernel_targets)
      : reader(context, std::move(kernel_targets)) {}

  // The paths that a user gave, with all that is in the folders among them.
  void add_named(const Strings& paths);

  // A file or a folder that another file leads to.
  void add(const FolderEntry& entry);

  // Null if nothing in it is of interest.
  [[nodiscard]] BinaryFile* file_at(const FolderEntry& entry) const;

  Reader reader;
  std::deque<BinaryFile> files; // which stay in place as more are added

private:
  using Identity = decltype(FolderEntry::identity);

  void read(const std::vector<FolderEntry>& entries, bool are_named);
  void walk(std::vector<FolderEntry> entries);
  void add_failure(const std::string& path, const Error& error, bool is_named);

  std::map<Identity, BinaryFile*> m_seen;
};

} // namespace libcaps
