#include "readers/bundles.hpp"
#include "readers/formats.hpp"
#include "readers/unpack.hpp"
#include "support/scope_exit.hpp"
#include "support/shared_library.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <clocale>

namespace libcaps {
namespace {

using namespace std::string_view_literals;

// libarchive brings libxml2, ICU and more, which take longer to load than a library of a gigabyte
// takes to inspect. So it is loaded when the first archive is met.
struct Libarchive {
  SharedLibrary library{"libarchive.so.13", CAPS_SYSTEM_ERROR};
  CAPS_IMPORT(archive_entry_filetype);
  CAPS_IMPORT(archive_entry_hardlink);
  CAPS_IMPORT(archive_entry_pathname);
  CAPS_IMPORT(archive_entry_size);
  CAPS_IMPORT(archive_entry_size_is_set);
  CAPS_IMPORT(archive_error_string);
  CAPS_IMPORT(archive_filter_code);
  CAPS_IMPORT(archive_read_data);
  CAPS_IMPORT(archive_read_free);
  CAPS_IMPORT(archive_read_new);
  CAPS_IMPORT(archive_read_next_header);
  CAPS_IMPORT(archive_read_open_memory);
  CAPS_IMPORT(archive_read_support_filter_bzip2);
  CAPS_IMPORT(archive_read_support_filter_gzip);
  CAPS_IMPORT(archive_read_support_filter_xz);
  CAPS_IMPORT(archive_read_support_filter_zstd);
  CAPS_IMPORT(archive_read_support_format_ar);
  CAPS_IMPORT(archive_read_support_format_raw);
  CAPS_IMPORT(archive_read_support_format_tar);
  CAPS_IMPORT(archive_read_support_format_zip_seekable);
};

const Libarchive& libarchive() {
  // It gives members' names in the locale's encoding.
  [[maybe_unused]] static const char* const locale = setlocale(LC_CTYPE, "C.UTF-8");
  static const Libarchive functions;
  return functions;
}

bool is_static_archive(Bytes start) { return start.starts_with("!<arch>\n"); }
bool is_zip(Bytes start) { return start.starts_with("PK\x03\x04"); }

bool is_compressed_stream(Bytes start) {
  return start.starts_with("\x1f\x8b\x08") || start.starts_with("\xfd\x37zXZ\0"sv) ||
         start.starts_with("\x28\xb5\x2f\xfd") ||
         (start.starts_with("BZh") && start.size() > 4 && start.substr(4).starts_with("1AY&SY"));
}

// As a Decoder, it gives the member at which it stands.
class Archive : public Decoder {
public:
  explicit Archive(Bytes bytes) : m_handle(m_api.archive_read_new()) {
    if (is_static_archive(bytes)) {
      m_api.archive_read_support_format_ar(m_handle);
    } else if (is_zip(bytes)) { // by its directory, so a member is skipped without inflating it
      m_api.archive_read_support_format_zip_seekable(m_handle);
    } else {
      m_api.archive_read_support_format_tar(m_handle);
      m_api.archive_read_support_format_raw(m_handle);
      m_api.archive_read_support_filter_gzip(m_handle);
      m_api.archive_read_support_filter_xz(m_handle);
      m_api.archive_read_support_filter_zstd(m_handle);
      m_api.archive_read_support_filter_bzip2(m_handle);
    }
    m_is_open = m_api.archive_read_open_memory(m_handle, bytes.data(), bytes.size()) == 0;
    // A stream that no filter takes would be given back as its own member.
    m_is_open = m_is_open && !(is_compressed_stream(bytes) &&
                               m_api.archive_filter_code(m_handle, 0) == ARCHIVE_FILTER_NONE);
  }
  ~Archive() override { m_api.archive_read_free(m_handle); }

  // Moves to the next member, and is false at the end.
  bool next() {
    const int result =
        m_is_open ? m_api.archive_read_next_header(m_handle, &m_entry) : ARCHIVE_FATAL;
    if (result < ARCHIVE_WARN || result == ARCHIVE_RETRY) {
      fail();
    }
    m_start.clear();
    return result != ARCHIVE_EOF;
  }

  [[nodiscard]] std::string name() const {
    const char* text = m_api.archive_entry_pathname(m_entry);
    const std::string_view name = text != nullptr ? text : "?";
    return std::string(name.substr(name.starts_with("./") ? 2 : 0, k_page));
  }

  [[nodiscard]] bool is_file() const {
    const auto type = m_api.archive_entry_filetype(m_entry);
    return type == AE_IFREG || type == 0;
  }

  // A tar stores the contents with the first name only.
  [[nodiscard]] bool is_hard_link() const {
    return m_api.archive_entry_hardlink(m_entry) != nullptr;
  }

  [[nodiscard]] std::optional<uint64_t> size() const {
    return m_api.archive_entry_size_is_set(m_entry) != 0
               ? std::optional<uint64_t>(m_api.archive_entry_size(m_entry))
               : std::nullopt;
  }

  // The member's first bytes, which read() gives again.
  Bytes peek() { return m_start = read_text(k_magic_size); }

  size_t read(std::span<char> buffer) override {
    size_t filled = m_start.copy(buffer.data(), buffer.size());
    m_start.erase(0, filled);
    for (la_ssize_t count = 1; count > 0 && filled < buffer.size();
         filled += static_cast<size_t>(count)) {
      count = m_api.archive_read_data(m_handle, &buffer[filled], buffer.size() - filled);
      if (count < 0) {
        fail();
      }
    }
    return filled;
  }

private:
  [[noreturn]] void fail() const {
    const char* reason = m_api.archive_error_string(m_handle);
    damaged(fmt::format("libarchive says: {}", reason != nullptr ? trim(reason) : "it ends early"));
  }

  const Libarchive& m_api = libarchive();
  archive* m_handle;
  archive_entry* m_entry = nullptr;
  bool m_is_open = false;
  std::string m_start;
};

void read_member(FileBuilder& builder, Archive& archive, std::string_view name, Found found) {
  const Bytes start = archive.peek();
  if (!archive.is_hard_link()) {
    refuse_cut_start(name, start);
  }
  if (may_matter(name, start)) {
    const bool needs_bodies = !builder.reading.kernel_targets.empty();
    const Unpacked member(builder, archive, archive.size(),
                          needs_bodies ? Unpacked::PageFilter() : CodeBodies());
    read_contents(builder, member.bytes(), found);
  }
}

// The objects of a static library count as one file, but one that is at fault is reported alone.
void read_object_member(FileBuilder& builder, Archive& archive, const std::string& name) {
  const size_t bundles_before = builder.file.bundles.size();
  report_file(builder.reading, fmt::format("{}({})", builder.file.path, name), [&](FileBuilder&) {
    try {
      read_member(builder, archive, name, Found::in_static_archive);
    } catch (...) {
      builder.drop_bundles_after(bundles_before);
      throw;
    }
  });
}

} // namespace

bool is_archive(Bytes start) {
  constexpr size_t tar_magic = 257;
  return is_static_archive(start) || is_zip(start) || is_compressed_stream(start) ||
         (start.size() > tar_magic && start.substr(tar_magic).starts_with("ustar"));
}

void read_archive(FileBuilder& builder, Bytes bytes, Found found) {
  Reading& reading = builder.reading;
  const ScopeExit leave([&] { --reading.nesting; });
  check_limit(++reading.nesting, k_deepest_nesting, "archives inside each other");
  if (bytes == "!<arch>\n") { // glibc has several such
    return;
  }
  Archive archive(bytes);
  // Compressed data of any kind lies about in folders, and some test suites ship it damaged.
  const auto first = attempt([&] { return archive.next(); });
  if (first.error() != nullptr && is_compressed_stream(bytes) && found != Found::by_name) {
    return;
  }
  for (bool has_more = first.value(); has_more; has_more = archive.next()) {
    check_limit(++reading.members, k_most_members, "members of archives");
    builder.show_progress();
    const std::string name = archive.name();
    if (!archive.is_file()) {
      continue;
    }
    if (is_static_archive(bytes) && !contains(name, ".tar")) { // a Debian package holds tars
      read_object_member(builder, archive, name);
    } else {
      report_file(reading, fmt::format("{}/{}", builder.file.path, name), [&](FileBuilder& member) {
        read_member(member, archive, name, Found::in_folder);
      });
    }
    // Past a limit on the whole file, the other members could only fail in the same way.
    reading.count_unpacked(0);
    check_limit(reading.code_objects, k_most_code_objects, "code objects");
  }
}

} // namespace libcaps
