// A 64-bit ELF file in memory, by way of libelf, which takes a cut file for one with no sections.
#pragma once

#include "binaries/contents.hpp"
#include "readers/bytes.hpp"

#include <gelf.h>
#include <memory>

namespace libcaps {

inline constexpr std::string_view k_elf_magic = ELFMAG;

// Throws if the header is cut, or if the tables that it points to lie past `file_size`.
Elf64_Ehdr checked_elf_header(Bytes start, uint64_t file_size);

class ElfFile {
public:
  struct Section {
    std::string_view name;
    GElf_Shdr header;
  };

  explicit ElfFile(Bytes image);

  [[nodiscard]] const Elf64_Ehdr& header() const { return m_header; }
  [[nodiscard]] const std::vector<Section>& sections() const { return m_sections; }
  [[nodiscard]] const Section* find(std::string_view name) const;
  [[nodiscard]] const Section& at(size_t index) const;
  [[nodiscard]] Bytes content(const Section& section) const;
  [[nodiscard]] std::vector<GElf_Phdr> segments() const;

  // From the segments, as the loader reads it.
  [[nodiscard]] Linkage linkage() const;

  // The contents of the notes of one owner and type.
  [[nodiscard]] std::vector<Bytes> notes(std::string_view owner, uint32_t type) const;

private:
  Bytes m_image;
  Elf64_Ehdr m_header;
  std::unique_ptr<Elf, decltype(&elf_end)> m_elf;
  std::vector<Section> m_sections;
};

} // namespace libcaps
