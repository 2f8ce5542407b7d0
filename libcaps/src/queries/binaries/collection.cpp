#include "queries/binaries/collection.hpp"

#include "support/stall.hpp"

namespace libcaps {
namespace {

constexpr size_t k_most_walked = 2'000'000;

// Only a path that the user gave can be bad input. A fault in any other leaves a gap in the answer.
Error as_found(const Error& error, bool is_named) {
  return is_named || error.status() != CAPS_BAD_INPUT ? error : Error(CAPS_NOT_KNOWN, error.what());
}

// A path such as /dev/fd/63 means something else to the reader, which has descriptors of its own.
void refuse_descriptor(const std::string& path) {
  const bool is_descriptor =
      path == "/dev/stdin" || path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
  if (is_descriptor) {
    throw error_in_file(path, CAPS_BAD_INPUT,
                        S_ISFIFO(file_status(path).st_mode)
                            ? "a pipe cannot be read; save it to a file first"
                            : "a descriptor cannot be read; give the file's own path");
  }
}

// Throws unless it is a file or a folder.
FolderEntry named_entry(const std::string& path, const Reader::Answer& answer) {
  refuse_descriptor(path);
  if (answer.error) {
    throw Error(*answer.error);
  }
  if (answer.entries.at(0).kind == FolderEntry::Kind::special) {
    throw error_in_file(path, CAPS_BAD_INPUT, "it is not a regular file");
  }
  return answer.entries[0];
}

void check_walked(size_t count, const std::string& folder) {
  if (count > k_most_walked) {
    throw error_in_file(folder, CAPS_NOT_KNOWN,
                        fmt::format("it is past the limit of {} files in all", k_most_walked));
  }
}

} // namespace

void Collection::add_failure(const std::string& path, const Error& error, bool is_named) {
  files.push_back({.path = path, .error = as_found(error, is_named)});
}

void Collection::add_named(const Strings& paths) {
  if (paths.empty()) {
    throw Error(CAPS_BAD_INPUT, "name a file or a folder");
  }
  std::vector<ReaderJob> jobs;
  for (const std::string& path : paths) {
    if (path.find('\0') != std::string::npos) {
      throw Error(CAPS_BAD_INPUT, "the path {} holds a NUL", quote(path));
    }
    jobs.push_back({ReaderJob::Kind::look, path});
  }
  std::vector<FolderEntry> named_files;
  std::vector<FolderEntry> folders;
  for (size_t index = 0; const Reader::Answer& answer : reader.run(jobs)) {
    const std::string& path = paths[index++];
    try {
      const FolderEntry entry = named_entry(path, answer);
      (entry.kind == FolderEntry::Kind::file ? named_files : folders).push_back(entry);
    } catch (const Error& error) {
      add_failure(path, error, true);
    }
  }
  read(named_files, true);
  walk(std::move(folders));
}

void Collection::add(const FolderEntry& entry) { walk({entry}); }

BinaryFile* Collection::file_at(const FolderEntry& entry) const {
  const auto found = m_seen.find(entry.identity);
  return found != m_seen.end() ? found->second : nullptr;
}

void Collection::read(const std::vector<FolderEntry>& entries, bool are_named) {
  std::vector<ReaderJob> jobs;
  std::vector<BinaryFile**> places;
  for (const FolderEntry& entry : entries) {
    // In a kernel folder each name counts, even if several lead to one file.
    const auto [seen, is_new] = m_seen.try_emplace(entry.identity);
    if (is_new || (!are_named && is_tensile_name(base_name(entry.path)))) {
      jobs.push_back({ReaderJob::Kind::read, entry.path, are_named});
      places.push_back(&seen->second);
    }
  }
  for (size_t index = 0; Reader::Answer& answer : reader.run(jobs)) {
    for (BinaryFile& file : answer.files) {
      file.is_named = are_named && !file.is_member;
      if (file.error) {
        file.error = as_found(*file.error, are_named);
      }
      if (!files.emplace_back(std::move(file)).is_member) {
        *places[index] = &files.back();
      }
    }
    if (const std::optional<Error>& error = answer.error) {
      add_failure(jobs[index].path, *error, are_named);
    }
    ++index;
  }
}

// Links wait until all else is read, so that a file goes by its own name where it has one here.
void Collection::walk(std::vector<FolderEntry> entries) {
  std::vector<FolderEntry> links;
  for (size_t count = 0; !entries.empty() || !links.empty();) {
    std::vector<FolderEntry> to_read;
    std::vector<ReaderJob> to_list;
    for (FolderEntry& entry : std::exchange(entries.empty() ? links : entries, {})) {
      if (entry.kind == FolderEntry::Kind::file) {
        to_read.push_back(std::move(entry));
      } else if (entry.kind == FolderEntry::Kind::folder &&
                 m_seen.try_emplace(entry.identity).second) {
        to_list.push_back({ReaderJob::Kind::list, std::move(entry.path)});
      }
    }
    read(to_read, false);
    for (size_t index = 0; Reader::Answer& answer : reader.run(to_list)) {
      if (answer.error) {
        add_failure(to_list[index].path, *answer.error, false);
      }
      count += answer.entries.size();
      check_walked(count, to_list[index].path);
      for (FolderEntry& entry : answer.entries) {
        (entry.is_link ? links : entries).push_back(std::move(entry));
      }
      ++index;
    }
  }
}

} // namespace libcaps
