#include "readers/file_system.hpp"

#include "config.hpp"
#include "readers/elf_file.hpp"
#include "readers/formats.hpp"
#include "support/scope_exit.hpp"
#include "toolchain/library_search.hpp"

#include <algorithm>
#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace libcaps {
namespace {

[[noreturn]] void cannot_open() { throw Error(CAPS_BAD_INPUT, errno_text(errno)); }

FolderEntry entry_of(std::string path, const struct stat& status, bool is_link = false) {
  using enum FolderEntry::Kind;
  const FolderEntry::Kind other = S_ISDIR(status.st_mode) ? folder : special;
  return {std::move(path),
          S_ISREG(status.st_mode) ? file : other,
          is_link,
          {status.st_dev, status.st_ino}};
}

FolderEntry look_at(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    cannot_open();
  }
  return entry_of(path, status);
}

// Such a link would make the walk take in the folders round the one that was named.
bool leads_upwards(const std::string& link, const std::string& folder) {
  const std::string target = real_path(link);
  return target == "/" || (real_path(folder) + "/").starts_with(target + "/");
}

// std::filesystem gives no inode, and would look up each whole path again.
std::vector<FolderEntry> list_entries(const std::string& folder, const Reading& reading) {
  DIR* stream = opendir(folder.c_str());
  if (stream == nullptr) {
    cannot_open();
  }
  const ScopeExit close_stream([&] { closedir(stream); });
  const std::string prefix = folder.ends_with('/') ? folder : folder + "/";
  std::vector<FolderEntry> entries;
  errno = 0;
  for (const dirent* item = nullptr; (item = readdir(stream)) != nullptr; errno = 0) {
    const std::string_view name = item->d_name;
    if (name == "." || name == "..") {
      continue;
    }
    struct stat status{};
    if (fstatat(dirfd(stream), item->d_name, &status, 0) != 0) {
      if (errno == ENOENT || errno == ELOOP || errno == ENOTDIR) { // a link that leads nowhere
        continue;
      }
      status = {.st_ino = item->d_ino, .st_mode = S_IFREG}; // reading it will report the error
    }
    std::string path = prefix + item->d_name;
    const bool may_be_link = item->d_type == DT_LNK || item->d_type == DT_UNKNOWN;
    if (!(may_be_link && S_ISDIR(status.st_mode) && leads_upwards(path, folder))) {
      check_limit(entries.size(), k_most_members, "files in a folder");
      entries.push_back(entry_of(std::move(path), status, item->d_type == DT_LNK));
    }
    reading.show_progress(folder);
  }
  if (errno != 0) {
    cannot_open();
  }
  std::ranges::sort(entries, {}, &FolderEntry::path);
  return entries;
}

// It was a regular file when it was looked at, but may be a FIFO by now.
Fd open_regular(const std::string& path, struct stat& status) {
  Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!file || fstat(file.get(), &status) != 0) {
    cannot_open();
  }
  if (!S_ISREG(status.st_mode)) {
    throw Error(CAPS_BAD_INPUT, "it is not a regular file");
  }
  return file;
}

std::string first_bytes(const Fd& file) {
  std::string start(k_magic_size, '\0');
  const ssize_t count = pread(file.get(), start.data(), start.size(), 0);
  if (count < 0) {
    cannot_open();
  }
  start.resize(static_cast<size_t>(count));
  return start;
}

void read_from_disk(FileBuilder& builder, bool is_named) {
  const std::string path = builder.file.path;
  if (counts_by_name_alone(path)) {
    builder.file.format = FileFormat::tensile_data;
    return;
  }
  struct stat before{};
  const Fd file = open_regular(path, before);
  const std::string magic = first_bytes(file);
  refuse_cut_start(path, magic);
  if (!is_named && !may_matter(path, magic)) {
    return;
  }
  const auto size = static_cast<size_t>(before.st_size);
  void* start = size != 0 ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0) : nullptr;
  if (start == MAP_FAILED) {
    cannot_open();
  }
  const ScopeExit unmap([&] { munmap(start, size); });
  builder.reading.descriptor = file.get();
  builder.reading.mapping = {static_cast<const char*>(start), size};
  read_contents(builder, builder.reading.mapping, is_named ? Found::by_name : Found::in_folder);
  struct stat after{};
  if (fstat(file.get(), &after) != 0 || after.st_size != before.st_size ||
      after.st_mtim.tv_sec != before.st_mtim.tv_sec ||
      after.st_mtim.tv_nsec != before.st_mtim.tv_nsec) {
    throw Error(CAPS_SYSTEM_ERROR, "it changed while it was read");
  }
  if (builder.file.linkage.machine != 0) {
    builder.file.linkage.real_path = real_path(path);
  }
}

// The loader passes over a library for another machine, and fails on any other file.
std::vector<FolderEntry> first_library(const Strings& paths, uint32_t machine) {
  for (const std::string& path : paths) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
      continue;
    }
    const auto is_foreign = attempt([&] {
      const std::string start = first_bytes(open_regular(path, status));
      const auto header = Cursor(start, 0, "").read<Elf64_Ehdr>();
      return start.starts_with(k_elf_magic) &&
             (header.e_ident[EI_CLASS] == ELFCLASS32 || header.e_machine != machine);
    });
    if (is_foreign.error() != nullptr || !is_foreign.value()) {
      return {entry_of(path, status)};
    }
  }
  return {};
}

Strings library_paths(const ReaderJob& job) {
  if (contains(job.path, "/")) {
    return {job.path};
  }
  Strings paths;
  Strings folders = job.folders;
  if (job.kind == ReaderJob::Kind::find_system_library) {
    WatchedPaths unused;
    for (const CachedLibrary& library : cached_libraries(job.path, unused)) {
      if (library.name == job.path) {
        paths.push_back(library.path);
      }
    }
    for (const char* top : {"/lib", "/usr/lib"}) {
      folders.insert(folders.end(),
                     {fmt::format("{}/{}", top, k_multiarch), fmt::format("{}64", top), top});
    }
  }
  for (const std::string& folder : folders) {
    paths.push_back(fmt::format("{}/{}", folder, job.path));
  }
  return paths;
}

} // namespace

std::vector<FolderEntry> do_reader_job(const ReaderJob& job, Reading reading) {
  switch (job.kind) {
  case ReaderJob::Kind::look:
    return {look_at(job.path)};
  case ReaderJob::Kind::list:
    return list_entries(job.path, reading);
  case ReaderJob::Kind::read:
    report_file(reading, job.path,
                [&](FileBuilder& builder) { read_from_disk(builder, job.is_named); });
    return {};
  default:
    return first_library(library_paths(job), job.machine);
  }
}

} // namespace libcaps
