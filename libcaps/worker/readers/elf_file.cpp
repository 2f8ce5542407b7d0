#include "readers/elf_file.hpp"

#include <algorithm>

namespace libcaps {
namespace {

[[noreturn]] void libelf_failed() { damaged(fmt::format("libelf says: {}", elf_errmsg(-1))); }

} // namespace

Elf64_Ehdr checked_elf_header(Bytes start, uint64_t file_size) {
  const auto header = Cursor(start, 0, "an ELF header").read<Elf64_Ehdr>();
  if (!start.starts_with(k_elf_magic) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_ident[EI_DATA] != ELFDATA2LSB) {
    damaged("an ELF header is malformed");
  }
  check_range(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), file_size,
              "its table of sections");
  check_range(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr), file_size,
              "its table of segments");
  return header;
}

ElfFile::ElfFile(Bytes image)
    : m_image(image), m_header(checked_elf_header(image, image.size())), m_elf(nullptr, elf_end) {
  uint64_t count = m_header.e_shnum;
  if (count == 0 && m_header.e_shoff != 0) { // a large count is in the first section
    count = Cursor(image, m_header.e_shoff, "its table of sections").read<Elf64_Shdr>().sh_size;
    check_limit(count, k_most_sections, "sections");
    check_range(m_header.e_shoff, count * sizeof(Elf64_Shdr), image.size(),
                "its table of sections");
  }
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  m_elf.reset(elf_memory(const_cast<char*>(image.data()), image.size()));
  size_t names = 0;
  if (!m_elf || (count != 0 && elf_getshdrstrndx(m_elf.get(), &names) != 0)) {
    libelf_failed();
  }
  m_sections.resize(count);
  for (size_t index = 0; index < count; ++index) {
    if (gelf_getshdr(elf_getscn(m_elf.get(), index), &m_sections[index].header) == nullptr) {
      libelf_failed();
    }
  }
  for (Section& section : m_sections) {
    section.name = text_at(content(at(names)), section.header.sh_name, "a section's name");
  }
}

const ElfFile::Section* ElfFile::find(std::string_view name) const {
  const auto found = std::ranges::find(m_sections, name, &Section::name);
  return found != m_sections.end() ? &*found : nullptr;
}

const ElfFile::Section& ElfFile::at(size_t index) const {
  if (index >= m_sections.size()) {
    damaged("it refers to a section that it lacks");
  }
  return m_sections[index];
}

Bytes ElfFile::content(const Section& section) const {
  return section.header.sh_type == SHT_NOBITS
             ? Bytes()
             : slice(m_image, section.header.sh_offset, section.header.sh_size, "a section");
}

std::vector<GElf_Phdr> ElfFile::segments() const {
  std::vector<GElf_Phdr> all(m_header.e_phnum);
  for (int index = 0; GElf_Phdr& segment : all) {
    if (gelf_getphdr(m_elf.get(), index++, &segment) == nullptr) {
      libelf_failed();
    }
  }
  return all;
}

Linkage ElfFile::linkage() const {
  const std::vector<GElf_Phdr> all = segments();
  std::vector<Elf64_Dyn> entries;
  Bytes strings;
  const auto dynamic = std::ranges::find(all, Elf64_Word{PT_DYNAMIC}, &GElf_Phdr::p_type);
  const uint64_t count = dynamic != all.end() ? dynamic->p_filesz / sizeof(Elf64_Dyn) : 0;
  for (Cursor table(m_image, count != 0 ? dynamic->p_offset : 0, "the dynamic segment");
       entries.size() < count && (entries.empty() || entries.back().d_tag != DT_NULL);) {
    const Elf64_Dyn entry = entries.emplace_back(table.read<Elf64_Dyn>());
    check_limit(entries.size(), k_most_needed, "dynamic entries");
    for (const GElf_Phdr& segment : all) {
      const uint64_t offset = entry.d_un.d_ptr - segment.p_vaddr;
      if (entry.d_tag == DT_STRTAB && segment.p_type == PT_LOAD && offset < segment.p_filesz) {
        strings = slice(m_image, segment.p_offset, segment.p_filesz, "a segment").substr(offset);
      }
    }
  }
  Linkage linkage{m_header.e_machine};
  uint64_t bytes = 0;
  for (const Elf64_Dyn& entry : entries) {
    const auto text = [&] {
      const std::string_view name = text_at(strings, entry.d_un.d_val, "a library's name");
      check_limit(bytes += name.size(), 4 * k_longest_name, "bytes of libraries' names");
      return name;
    };
    if (entry.d_tag == DT_NEEDED) {
      linkage.needed.emplace_back(text());
    } else if (entry.d_tag == DT_SONAME) {
      linkage.soname = text();
    } else if (entry.d_tag == DT_RPATH) {
      linkage.rpath = text();
    } else if (entry.d_tag == DT_RUNPATH) {
      linkage.runpath = text();
    }
  }
  return linkage;
}

// libelf would copy a section that is not aligned in memory, as those inside a bundle need not be,
// and its words for a malformed note are those for the end.
std::vector<Bytes> ElfFile::notes(std::string_view owner, uint32_t type) const {
  std::vector<Bytes> found;
  for (const Section& section : m_sections) {
    const Bytes all = section.header.sh_type == SHT_NOTE ? content(section) : Bytes();
    for (Cursor cursor(all, 0, "a note"); cursor.offset() + sizeof(Elf64_Nhdr) <= all.size();) {
      const auto padded = [&](uint64_t size) {
        const Bytes part = cursor.take(size);
        cursor.take(std::min<uint64_t>(-size % 4, all.size() - cursor.offset()));
        return part;
      };
      const auto note = cursor.read<Elf64_Nhdr>();
      const Bytes name = padded(note.n_namesz);
      const Bytes body = padded(note.n_descsz);
      if (note.n_type == type && name.substr(0, name.find('\0')) == owner) {
        check_limit(found.size(), k_most_kernels, "notes");
        found.push_back(body);
      }
    }
  }
  return found;
}

} // namespace libcaps
