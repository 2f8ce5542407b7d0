// The functions that read or replace a file by its path keep the caller's FileTimeLimit.
#pragma once

#include "support/text.hpp"

#include <sys/types.h>
#include <utility>

namespace libcaps {

// Owns a file descriptor.
class Fd {
public:
  Fd() = default;
  explicit Fd(int fd) : m_fd(fd) {}
  Fd(Fd&& other) noexcept : m_fd(std::exchange(other.m_fd, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(m_fd, other.m_fd);
    return *this;
  }
  ~Fd();

  [[nodiscard]] int get() const { return m_fd; }
  explicit operator bool() const { return m_fd >= 0; }

private:
  int m_fd = -1;
};

// A read-only view of a whole file; empty if it cannot be mapped.
class MappedFile {
public:
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return m_bytes; }

private:
  std::string_view m_bytes;
};

inline constexpr size_t k_largest_input = size_t{64} << 20;

// These read up to the end of the file, or to just past `limit`. Each returns 0 or an errno.
int read_all(int fd, std::string& text, size_t limit);
int read_file(const std::string& path, std::string& text, size_t limit);
int write_all(int fd, std::string_view bytes);
int access_error(const std::string& path, int mode);

// A file that a user named, where "-" is stdin.
std::string read_input(const std::string& path);

// Readers see the old content or the new, never a part. Follows links and keeps the mode.
void replace_file(const std::string& path, std::string_view content);

// An anonymous file, and its content.
Fd memory_file(std::string_view content = {});
std::string memory_file_content(int fd);

// The names in a folder, unsorted; none if it cannot be read.
Strings list_folder(const std::string& path);

// With any that are missing above it. Returns 0 or an errno.
int make_folders(const std::string& path, mode_t mode);
void remove_tree(const std::string& path);

// Empty if the path does not resolve.
std::string real_path(const std::string& path);
std::string absolute_path(const std::string& path);
std::string_view base_name(std::string_view path);
std::string folder_of(std::string_view path);
std::string temporary_folder();

} // namespace libcaps
