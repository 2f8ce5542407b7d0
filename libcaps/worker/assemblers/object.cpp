#include "assemblers/object.hpp"

#include <gelf.h>
#include <memory>

namespace libcaps {
namespace {

// A symbol with no modifier gets R_AMDGPU_ABS64, REL32, REL64 or ABS32, which <elf.h> lacks.
constexpr bool is_bare_relocation(uint64_t type) { return type >= 3 && type <= 6; }

// Reads a relocation from a section of either form, without its addend.
bool read_relocation(Elf_Data* data, int index, GElf_Rel& relocation) {
  if (GElf_Rela full; gelf_getrela(data, index, &full) != nullptr) {
    relocation = {full.r_offset, full.r_info};
    return true;
  }
  return gelf_getrel(data, index, &relocation) != nullptr;
}

// SIZE_MAX if the name is not that of one of our labels.
size_t label_number(const char* symbol) {
  const std::string_view name = symbol != nullptr ? symbol : "";
  return name.starts_with(k_label_prefix)
             ? parse_number(name.substr(k_label_prefix.size())).value_or(SIZE_MAX)
             : SIZE_MAX;
}

} // namespace

ObjectFile::ObjectFile(std::string_view bytes, size_t label_count) : labels(label_count) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  // A program writes the object to stdout, after the text of any .print directive.
  bytes.remove_prefix(std::min(bytes.find(ELFMAG), bytes.size()));
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(
      elf_memory(const_cast<char*>(bytes.data()), bytes.size()), elf_end);
  GElf_Ehdr file;
  if (gelf_getehdr(elf.get(), &file) == nullptr) {
    return;
  }
  abi_version = file.e_ident[EI_ABIVERSION];
  flags = file.e_flags;

  std::map<size_t, std::string> undefined_symbols;
  std::vector<std::pair<size_t, Elf_Data*>> relocation_tables;
  for (GElf_Shdr header;
       gelf_getshdr(elf_getscn(elf.get(), sections.size()), &header) != nullptr;) {
    Elf_Data* data = elf_getdata(elf_getscn(elf.get(), sections.size()), nullptr);
    sections.push_back(bytes.substr(std::min(header.sh_offset, bytes.size()), header.sh_size));
    if (header.sh_type == SHT_RELA || header.sh_type == SHT_REL) {
      relocation_tables.emplace_back(header.sh_info, data);
    }
    GElf_Sym symbol;
    for (int index = 1; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
      const char* name = elf_strptr(elf.get(), header.sh_link, symbol.st_name);
      if (name != nullptr && symbol.st_shndx == SHN_UNDEF) {
        undefined_symbols.emplace(index, name);
      } else if (const size_t number = label_number(name);
                 number < label_count && symbol.st_shndx < file.e_shnum) {
        labels[number] = {symbol.st_shndx, symbol.st_value};
      }
    }
  }
  for (const auto& [section, table] : relocation_tables) {
    GElf_Rel use;
    for (int index = 0; read_relocation(table, index, use); ++index) {
      const auto symbol = undefined_symbols.find(GELF_R_SYM(use.r_info));
      if (symbol != undefined_symbols.end() && is_bare_relocation(GELF_R_TYPE(use.r_info))) {
        undefined_uses[{section, use.r_offset}] = symbol->second;
      }
    }
  }
}

} // namespace libcaps
