// What passes between libcaps and caps-reader, the process that opens strangers' files. The host
// sends a batch of jobs, and the reader ends each in turn, so a crash or a stall names its job.
#pragma once

#include "support/socket.hpp"

namespace libcaps {

struct ReaderJob {
  enum class Kind : uint8_t {
    look,         // the entry at `path`
    list,         // the entries of the folder
    read,         // the file, and any that it holds
    find_library, // the first library named `path` in `folders` that is built for `machine`
    find_system_library,
  };

  Kind kind = Kind::look;
  std::string path;
  bool is_named = false; // by the user, and not found in a folder or needed by another
  Strings folders;
  uint32_t machine = 0;
};

struct FolderEntry {
  enum class Kind : uint8_t { file, folder, special };

  std::string path;
  Kind kind = Kind::file;
  bool is_link = false;
  std::pair<uint64_t, uint64_t> identity; // the device and inode that it leads to
};

enum class ReaderMessage : char {
  jobs = 'j',
  progress = 'p', // the path that is being read
  file = 'f',     // a BinaryFile
  done = 'd',     // the job's entries
  failed = 'e',   // why the job failed
};

// As the reader's only target, this asks for the kernels of all.
inline constexpr const char* k_every_target = "all";

std::string encode(std::span<const ReaderJob> jobs);
std::string encode(std::span<const FolderEntry> entries);
std::vector<ReaderJob> decode_reader_jobs(std::string_view row);
std::vector<FolderEntry> decode_folder_entries(std::string_view row);

// One end of the socket.
class ReaderChannel {
public:
  explicit ReaderChannel(int socket) : m_socket(socket) {}

  // A small `file` message is held back until the next one, which spares the host a wake-up.
  Transfer send(ReaderMessage kind, std::string_view body, Deadline deadline);

  // The body lasts until the next call. After a timeout, the next call goes on where this stopped.
  Transfer receive(ReaderMessage& kind, std::string_view& body, Deadline deadline);

private:
  int m_socket;
  std::string m_unsent;
  std::string m_received;
  size_t m_used = 0;
};

} // namespace libcaps
