#include "assemblers/object.hpp"

#include <elf.h>

namespace libcaps {
namespace {

// R_AMDGPU_ABS64, REL32, REL64 and ABS32: the types that a symbol gets with no modifier.
constexpr bool is_bare_relocation(uint64_t type) { return type >= 3 && type <= 6; }

std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  return bytes.substr(std::min<uint64_t>(offset, bytes.size()), size);
}

template <typename T> std::vector<T> records_in(std::string_view bytes) {
  std::vector<T> records(bytes.size() / sizeof(T));
  if (!records.empty()) {
    bytes.copy(reinterpret_cast<char*>(records.data()), records.size() * sizeof(T));
  }
  return records;
}

} // namespace

ObjectFile::ObjectFile(std::string_view bytes) {
  // A .print directive shares an executable's stdout with the object.
  bytes = slice(bytes, bytes.find(ELFMAG), bytes.size());
  const auto file = records_in<Elf64_Ehdr>(bytes.substr(0, sizeof(Elf64_Ehdr)));
  if (file.empty()) {
    return;
  }
  const auto headers =
      records_in<Elf64_Shdr>(slice(bytes, file[0].e_shoff, file[0].e_shnum * sizeof(Elf64_Shdr)));
  std::vector<Elf64_Sym> symbols;
  std::string_view names;
  for (const Elf64_Shdr& header : headers) {
    sections.push_back(slice(bytes, header.sh_offset, header.sh_size));
    if (header.sh_type == SHT_SYMTAB && header.sh_link < headers.size()) {
      symbols = records_in<Elf64_Sym>(sections.back());
      names = slice(bytes, headers[header.sh_link].sh_offset, headers[header.sh_link].sh_size);
    }
  }
  const auto name_of = [&](const Elf64_Sym& symbol) {
    const std::string_view rest = slice(names, symbol.st_name, names.size());
    return rest.substr(0, rest.find('\0'));
  };
  for (const Elf64_Sym& symbol : symbols) {
    if (symbol.st_shndx != SHN_UNDEF && symbol.st_shndx < sections.size()) {
      labels[name_of(symbol)] = {symbol.st_shndx, symbol.st_value};
    }
  }
  for (size_t index = 0; index < headers.size(); ++index) {
    const Elf64_Shdr& header = headers[index];
    if (header.sh_type != SHT_RELA && header.sh_type != SHT_REL) {
      continue;
    }
    const size_t step = header.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    for (size_t at = 0; at + step <= sections[index].size(); at += step) {
      const Elf64_Rel use = records_in<Elf64_Rel>(sections[index].substr(at, step))[0];
      const size_t symbol = ELF64_R_SYM(use.r_info);
      if (symbol != 0 && symbol < symbols.size() && symbols[symbol].st_shndx == SHN_UNDEF &&
          is_bare_relocation(ELF64_R_TYPE(use.r_info))) {
        undefined_uses[{header.sh_info, use.r_offset}] = name_of(symbols[symbol]);
      }
    }
  }
}

} // namespace libcaps
