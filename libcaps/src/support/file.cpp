#include "support/file.hpp"

#include "support/error.hpp"
#include "support/scope_exit.hpp"
#include "support/stall.hpp"

#include <array>
#include <cstdio>
#include <fcntl.h>
#include <filesystem>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace libcaps {

namespace fs = std::filesystem;

namespace {

int open_and_read(const std::string& path, std::string& text, size_t limit) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file ? read_all(file.get(), text, limit) : errno;
}

// Makes a file that must be new. A mode of 0 is the default. Returns 0 or an errno.
int write_new_file(const std::string& path, std::string_view content, mode_t mode) {
  const Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  const int error = file ? write_all(file.get(), content) : errno;
  const bool is_whole = error == 0 && (mode == 0 || fchmod(file.get(), mode & ALLPERMS) == 0) &&
                        fsync(file.get()) == 0;
  return is_whole || error != 0 ? error : errno;
}

} // namespace

Fd::~Fd() {
  if (m_fd >= 0) {
    close(m_fd);
  }
}

MappedFile::MappedFile(const std::string& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (file && fstat(file.get(), &status) == 0) {
    const auto size = static_cast<size_t>(status.st_size);
    if (void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
        start != MAP_FAILED) {
      m_bytes = {static_cast<const char*>(start), size};
    }
  }
}

MappedFile::~MappedFile() {
  if (!m_bytes.empty()) {
    munmap(const_cast<char*>(m_bytes.data()), m_bytes.size());
  }
}

int read_all(int fd, std::string& text, size_t limit) {
  std::array<char, 16384> block;
  while (text.size() <= limit) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(fd, block.data(), block.size()));
    if (count <= 0) {
      return count == 0 ? 0 : errno;
    }
    // Growing a large text by steps would copy it, and leave as much again on the heap.
    if (struct stat status{}; text.size() == block.size() && fstat(fd, &status) == 0) {
      text.reserve(std::clamp(static_cast<size_t>(status.st_size), text.size(), limit));
    }
    text.append(block.data(), static_cast<size_t>(count));
    FileStep::note_progress();
  }
  return EFBIG;
}

int read_file(const std::string& path, std::string& text, size_t limit) {
  int error = 0;
  std::tie(error, text) = file_call(path, [limit](const std::string& file) {
    std::string content;
    const int outcome = open_and_read(file, content, limit);
    return std::pair(outcome, std::move(content));
  });
  return error;
}

int access_error(const std::string& path, int mode) {
  return file_call(path, [mode](const std::string& file) {
    return access(file.c_str(), mode) == 0 ? 0 : errno;
  });
}

int write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (count < 0) {
      return errno;
    }
    bytes.remove_prefix(static_cast<size_t>(count));
  }
  return 0;
}

std::string read_input(const std::string& path) {
  std::string text;
  // A pipe takes as long as the user's program that feeds it.
  const int error = path == "-" ? read_all(STDIN_FILENO, text, k_largest_input)
                    : S_ISREG(file_status(path).st_mode)
                        ? read_file(path, text, k_largest_input)
                        : open_and_read(path, text, k_largest_input);
  if (error == EFBIG) {
    throw Error(CAPS_BAD_INPUT, "{} is past the limit of {} MiB", quote(path),
                k_largest_input >> 20);
  }
  if (error != 0) {
    throw Error(CAPS_BAD_INPUT, "cannot read {}: {}", quote(path), errno_text(error));
  }
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw Error(CAPS_BAD_INPUT, "{} is UTF-16; save it as UTF-8", quote(path));
  }
  return text;
}

void replace_file(const std::string& path, std::string_view content) {
  const std::string resolved = real_path(path);
  const std::string destination = resolved.empty() ? path : resolved;
  const std::string draft = fmt::format("{}.new{}", destination, gettid());
  const mode_t old_mode = file_status(destination).st_mode;
  if (old_mode != 0 && !S_ISREG(old_mode)) {
    throw Error(CAPS_BAD_INPUT, "cannot replace {}: not a regular file", quote(path));
  }
  const int error = file_call(folder_of(destination),
                              [=, text = std::string(content)](const std::string& folder) {
                                const ScopeExit remove_draft([&] { unlink(draft.c_str()); });
                                if (const int failure = write_new_file(draft, text, old_mode)) {
                                  return failure;
                                }
                                const FileStep unless_given_up(folder);
                                return rename(draft.c_str(), destination.c_str()) == 0 ? 0 : errno;
                              });
  if (error != 0) {
    throw Error(CAPS_SYSTEM_ERROR, "cannot write {}: {}", quote(path), errno_text(error));
  }
}

Fd memory_file(std::string_view content) {
  Fd file(memfd_create("libcaps", MFD_CLOEXEC));
  if (const int error = file ? write_all(file.get(), content) : errno) {
    throw Error(CAPS_SYSTEM_ERROR, "cannot make a file in memory: {}", errno_text(error));
  }
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

std::string memory_file_content(int fd) {
  std::string content;
  lseek(fd, 0, SEEK_SET);
  read_all(fd, content, SIZE_MAX);
  return content;
}

Strings list_folder(const std::string& path) {
  return file_call(path, [](const std::string& folder) {
    Strings names;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); entry != end(entry); entry.increment(error)) {
      if (const std::string_view name = base_name(entry->path().native()); !name.starts_with('.')) {
        names.emplace_back(name);
      }
    }
    return names;
  });
}

// std::filesystem cannot give a new folder a mode, and a later chmod would leave it open meanwhile.
int make_folders(const std::string& path, mode_t mode) {
  if (mkdir(path.c_str(), mode) == 0 || errno == EEXIST) {
    return 0;
  }
  if (errno != ENOENT || !contains(path, "/")) {
    return errno;
  }
  const int error = make_folders(folder_of(path), mode);
  return error != 0 || mkdir(path.c_str(), mode) == 0 || errno == EEXIST ? error : errno;
}

void remove_tree(const std::string& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

std::string real_path(const std::string& path) {
  return file_call(path, [](const std::string& file) {
    std::error_code ignored;
    return fs::canonical(file, ignored).string();
  });
}

std::string absolute_path(const std::string& path) {
  std::error_code ignored;
  return fs::absolute(path, ignored);
}

// These two run dozens of times before a cached answer, and a std::filesystem::path allocates for
// each of its parts.
std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string folder_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "." : std::string(path.substr(0, slash));
}

std::string temporary_folder() {
  const std::string named = environment("TMPDIR");
  return named.empty() ? P_tmpdir : absolute_path(named);
}

} // namespace libcaps
