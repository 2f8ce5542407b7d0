#include "toolchain/binary.hpp"

#include "support/error.hpp"
#include "support/stall.hpp"

#include <algorithm>
#include <cstring>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

// The linker's name for the ELF header of the module that this code is in.
extern "C" const ElfW(Ehdr) __ehdr_start; // NOLINT(bugprone-reserved-identifier)

namespace libcaps {
namespace {

constexpr size_t k_largest_part = 65536;

// The headers are read by hand, since loading libelf and zlib adds 0.1 ms to each cached answer.
// They are read, not mapped: a file that an upgrade truncates would give the host SIGBUS.
template <typename T> std::vector<T> read_part(const Fd& file, uint64_t offset, uint64_t bytes) {
  std::vector<T> part(std::min<uint64_t>(bytes, k_largest_part) / sizeof(T));
  const ssize_t count =
      pread(file.get(), part.data(), part.size() * sizeof(T), static_cast<off_t>(offset));
  part.resize(count > 0 ? static_cast<size_t>(count) / sizeof(T) : 0);
  return part;
}

// The strings that a dynamic section names lie close together, so one read serves most.
class StringReader {
public:
  explicit StringReader(const Fd& file) : m_file(file) {}

  std::string at(uint64_t offset) {
    if (!holds(offset)) {
      m_start = offset - std::min<uint64_t>(offset, 1024);
      m_bytes = read_part<char>(m_file, m_start, 2048);
    }
    if (!holds(offset)) { // a long run path
      m_start = offset;
      m_bytes = read_part<char>(m_file, offset, k_largest_part);
    }
    return holds(offset) ? &m_bytes[offset - m_start] : "";
  }

private:
  [[nodiscard]] bool holds(uint64_t offset) const {
    const uint64_t at = offset - m_start;
    return at < m_bytes.size() && std::memchr(&m_bytes[at], 0, m_bytes.size() - at) != nullptr;
  }

  const Fd& m_file;
  uint64_t m_start = 0;
  std::vector<char> m_bytes;
};

std::string find_build_id(const std::vector<char>& notes) {
  const auto padded = [](size_t size) { return (size + 3) & ~size_t{3}; };
  for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= notes.size();) {
    ElfW(Nhdr) note;
    std::memcpy(&note, &notes[at], sizeof note);
    const size_t content = at + sizeof note + padded(note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && content + note.n_descsz <= notes.size()) {
      return to_hex({notes.data() + content, note.n_descsz});
    }
    at = content + padded(note.n_descsz);
  }
  return "";
}

uint64_t file_offset(const std::vector<ElfW(Phdr)>& segments, uint64_t address) {
  const auto holder = std::ranges::find_if(segments, [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz;
  });
  return holder == segments.end() ? 0 : address - holder->p_vaddr + holder->p_offset;
}

void read_dynamic(const Fd& file, const std::vector<ElfW(Phdr)>& segments,
                  const ElfW(Phdr) & dynamic, Binary& binary) {
  const auto entries = read_part<ElfW(Dyn)>(file, dynamic.p_offset, dynamic.p_filesz);
  const auto table = std::ranges::find(entries, DT_STRTAB, &ElfW(Dyn)::d_tag);
  if (table == entries.end()) {
    return;
  }
  const uint64_t strings = file_offset(segments, table->d_un.d_ptr);
  StringReader reader(file);
  for (const ElfW(Dyn) & entry : entries) {
    const uint64_t text = strings + entry.d_un.d_val;
    if (entry.d_tag == DT_NEEDED) {
      binary.needed.push_back(reader.at(text));
    } else if (entry.d_tag == DT_SONAME) {
      binary.soname = reader.at(text);
    } else if (entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH) {
      (entry.d_tag == DT_RPATH ? binary.rpath : binary.runpath) = reader.at(text);
    } else if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE) != 0) {
      binary.form = Binary::Form::executable;
    }
  }
}

Binary read_headers(const std::string& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) {
    throw Error(CAPS_NO_TOOLCHAIN, "cannot read {}: {}", quote(path), errno_text(errno));
  }
  Binary binary;
  ElfW(Ehdr) header{};
  const ssize_t size = pread(file.get(), &header, sizeof header, 0);
  if (size >= 2 && std::memcmp(header.e_ident, "#!", 2) == 0) {
    binary.form = Binary::Form::script;
    return binary;
  }
  if (size != sizeof header || std::memcmp(header.e_ident, __ehdr_start.e_ident, EI_VERSION) != 0 ||
      header.e_machine != __ehdr_start.e_machine ||
      (header.e_type != ET_DYN && header.e_type != ET_EXEC)) {
    return binary;
  }
  binary.form = header.e_type == ET_DYN ? Binary::Form::library : Binary::Form::executable;
  const auto segments =
      read_part<ElfW(Phdr)>(file, header.e_phoff, header.e_phnum * sizeof(ElfW(Phdr)));
  for (const ElfW(Phdr) & segment : segments) {
    if (segment.p_type == PT_INTERP) {
      binary.form = Binary::Form::executable;
    } else if (segment.p_type == PT_DYNAMIC) {
      read_dynamic(file, segments, segment, binary);
    } else if (segment.p_type == PT_NOTE && binary.build_id.empty()) {
      binary.build_id = find_build_id(read_part<char>(file, segment.p_offset, segment.p_filesz));
    }
  }
  return binary;
}

} // namespace

Binary inspect_binary(const std::string& path) { return file_call(path, read_headers); }

} // namespace libcaps
