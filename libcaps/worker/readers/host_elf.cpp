// Programs, libraries and objects for the host, which carry device code in sections.
#include "readers/bundles.hpp"
#include "readers/elf_file.hpp"
#include "readers/formats.hpp"
#include "readers/metadata.hpp"
#include "readers/unpack.hpp"

#include <algorithm>

namespace libcaps {
namespace {

FileFormat host_format(const ElfFile& elf, const Linkage& linkage) {
  if (elf.header().e_type == ET_REL) {
    return FileFormat::object;
  }
  const bool has_interpreter =
      std::ranges::count(elf.segments(), Elf64_Word{PT_INTERP}, &GElf_Phdr::p_type) != 0;
  return elf.header().e_type == ET_EXEC || (has_interpreter && linkage.soname.empty())
             ? FileFormat::executable
             : FileFormat::library;
}

// A program still runs once its table of sections is gone, and its bundles still start on pages.
void search_pages(FileBuilder& builder, const ElfFile& elf, Bytes image) {
  for (const GElf_Phdr& segment : elf.segments()) {
    slice(image, segment.p_offset, segment.p_filesz, "a segment");
  }
  for (uint64_t offset = 0; offset < image.size(); offset += k_page - (offset % k_page)) {
    if (is_bundle(image.substr(offset))) {
      offset += read_bundle(builder, image.substr(offset)) - 1;
    }
    builder.show_progress();
  }
}

void read_device_sections(FileBuilder& builder, const ElfFile& elf) {
  builder.start_bundle(); // -fgpu-rdc gives each entry of its one bundle a section
  for (const ElfFile::Section& section : elf.sections()) {
    if (section.name.starts_with(k_bundle_magic)) {
      add_bundle_entry(builder, section.name.substr(k_bundle_magic.size()), elf.content(section));
    }
  }
  for (const ElfFile::Section& section : elf.sections()) {
    if (section.name == ".hip_fatbin") {
      const Bytes content = elf.content(section);
      if (!is_bundle(content) && content.find_first_not_of('\0') == Bytes::npos) {
        unreadable("a section for device code that has been emptied");
      }
      read_bundles(builder, content);
    } else if (section.name.starts_with(".llvm.offloading")) {
      read_offload_records(builder, elf.content(section));
    }
  }
}

// A program may keep a code object in an array, and load it by its own rules.
bool embeds_code_object(const FileBuilder& builder, Bytes image) {
  constexpr std::string_view header = "\x7f"
                                      "ELF\x02\x01\x01\x40";
  constexpr size_t step = size_t{16} << 20;
  for (size_t offset = 0; offset < image.size(); offset += step) {
    const Bytes part = image.substr(offset, step + header.size());
    if (memmem(part.data(), part.size(), header.data(), header.size()) != nullptr) {
      return true;
    }
    builder.show_progress();
  }
  return false;
}

} // namespace

void read_host_elf(FileBuilder& builder, Bytes image, Found found) {
  const Bytes identity = slice(image, 0, EI_NIDENT, "an ELF header");
  if (identity[EI_CLASS] == ELFCLASS32 || identity[EI_DATA] == ELFDATA2MSB) {
    return; // ROCm has no such hosts
  }
  const ElfFile elf(image);
  const ElfFile::Section* text = elf.find(".text");
  if (elf.header().e_type == ET_CORE || (text != nullptr && text->header.sh_type == SHT_NOBITS)) {
    return; // a core dump, or only the debugging information of a file
  }
  BinaryFile& file = builder.file;
  const size_t bundles_before = file.bundles.size();
  const Linkage linkage = elf.linkage();
  file.format = host_format(elf, linkage);
  if (found != Found::in_static_archive) {
    file.linkage = linkage;
  }
  if (const ElfFile::Section* reference = elf.find(".rocm_kpack_ref")) {
    read_kpack_reference(elf.content(*reference), file);
    return;
  }
  if (elf.sections().empty()) {
    search_pages(builder, elf, image);
  }
  read_device_sections(builder, elf);
  if (file.bundles.size() == bundles_before && elf.find(".hip_fatbin") == nullptr) {
    if (file.format != FileFormat::object && elf.find(".hipFatBinSegment") != nullptr) {
      unreadable("device code outside .hip_fatbin");
    }
    if (found == Found::by_name && embeds_code_object(builder, image)) {
      unreadable("a code object among its own data");
    }
  }
}

} // namespace libcaps
