#include "tarball.hpp"

#include "engine/job.hpp"
#include "support/fields.hpp"
#include "support/process.hpp"
#include "support/shared_library.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <ctime>
#include <memory>

namespace libcaps {
namespace {

// Linking libarchive would load it, and the dozen libraries that it needs, in every worker.
struct ArchiveApi {
  SharedLibrary library{"libarchive.so.13", CAPS_SYSTEM_ERROR};
  CAPS_IMPORT(archive_write_new);
  CAPS_IMPORT(archive_write_free);
  CAPS_IMPORT(archive_write_set_format_filter_by_ext);
  CAPS_IMPORT(archive_write_open_fd);
  CAPS_IMPORT(archive_write_header);
  CAPS_IMPORT(archive_write_data);
  CAPS_IMPORT(archive_write_close);
  CAPS_IMPORT(archive_error_string);
  CAPS_IMPORT(archive_entry_new);
  CAPS_IMPORT(archive_entry_free);
  CAPS_IMPORT(archive_entry_copy_pathname);
  CAPS_IMPORT(archive_entry_set_mode);
  CAPS_IMPORT(archive_entry_set_size);
  CAPS_IMPORT(archive_entry_set_mtime);
};

std::string pack_tarball(FieldReader files) {
  const ArchiveApi api;
  const Fd output = memory_file();
  const std::unique_ptr<archive, decltype(api.archive_write_free)> writer(api.archive_write_new(),
                                                                          api.archive_write_free);
  const auto check = [&](la_ssize_t status) {
    if (status < ARCHIVE_OK) {
      const char* reason = api.archive_error_string(writer.get());
      throw Error(CAPS_SYSTEM_ERROR, reason != nullptr ? reason : "cannot write the archive");
    }
  };
  check(api.archive_write_set_format_filter_by_ext(writer.get(), ".tar.gz"));
  check(api.archive_write_open_fd(writer.get(), output.get()));
  while (!files.done()) {
    const std::string path(files.text());
    const std::string_view content = files.text();
    const std::unique_ptr<archive_entry, decltype(api.archive_entry_free)> entry(
        api.archive_entry_new(), api.archive_entry_free);
    api.archive_entry_copy_pathname(entry.get(), path.c_str());
    api.archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    api.archive_entry_set_size(entry.get(), std::ssize(content));
    api.archive_entry_set_mtime(entry.get(), time(nullptr), 0);
    check(api.archive_write_header(writer.get(), entry.get()));
    check(api.archive_write_data(writer.get(), content.data(), content.size()));
  }
  check(api.archive_write_close(writer.get()));
  return memory_file_content(output.get());
}

} // namespace

void serve_tarball() {
  Channel host(Child::k_socket);
  std::string files;
  if (host.receive(files, k_never) == Transfer::done) {
    (void)host.send(pack_tarball(FieldReader(files)), k_never); // it fails only if the host is gone
  }
}

} // namespace libcaps
