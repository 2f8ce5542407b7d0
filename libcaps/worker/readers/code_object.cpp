#include "readers/code_object.hpp"

#include "catalogue/code_objects.hpp"
#include "readers/elf_file.hpp"
#include "readers/metadata.hpp"

#include <algorithm>
#include <unordered_map>

namespace libcaps {
namespace {

constexpr uint32_t k_metadata_note = 32;
constexpr uint8_t k_hsa_abi = 64;

// As LLVM's AMDGPUUsage lays it out.
struct KernelDescriptor {
  uint32_t lds_bytes;
  uint32_t scratch_bytes;
  std::array<uint8_t, 40> unread;
  uint32_t rsrc1;
  uint32_t rsrc2;
  uint16_t properties;
  std::array<uint8_t, 6> unread_too;
};

Metadata metadata_of(const ElfFile& elf) {
  Metadata metadata;
  for (const Bytes note : elf.notes("AMDGPU", k_metadata_note)) { // Tensile has one for each kernel
    add_metadata(note, metadata);
  }
  return metadata;
}

// From version 4 on a feature has two bits: unsupported, any, off or on. Before, it had one.
std::optional<bool> feature_in_flags(uint32_t flags, int place, int version, bool is_supported) {
  if (version < 4) {
    return is_supported ? std::optional((flags >> (8 + place) & 1) != 0) : std::nullopt;
  }
  const uint32_t value = flags >> (8 + (2 * place)) & 3;
  return value >= 2 ? std::optional(value == 3) : std::nullopt;
}

using Descriptors = std::unordered_map<std::string_view, Bytes>;

Descriptors descriptors_of(const ElfFile& elf) {
  const ElfFile::Section* table = elf.find(".dynsym");
  table = table != nullptr ? table : elf.find(".symtab");
  Descriptors descriptors;
  if (table == nullptr) {
    return descriptors;
  }
  const Bytes symbols = elf.content(*table);
  const Bytes names = elf.content(elf.at(table->header.sh_link));
  for (Cursor cursor(symbols, 0, "a symbol"); cursor.offset() < symbols.size();) {
    const auto symbol = cursor.read<Elf64_Sym>();
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
        symbol.st_shndx >= SHN_LORESERVE) {
      continue;
    }
    if (const auto name = text_at(names, symbol.st_name, "a symbol's name");
        name.ends_with(".kd")) {
      const ElfFile::Section& section = elf.at(symbol.st_shndx);
      check_limit(descriptors.size(), k_most_kernels, "kernels");
      descriptors[name] = slice(elf.content(section), symbol.st_value - section.header.sh_addr,
                                sizeof(KernelDescriptor), "a kernel's descriptor");
    }
  }
  return descriptors;
}

// The hardware goes by the descriptor, and hand-written notes often say less than it does.
void apply_descriptor(Bytes bytes, uint32_t vgpr_scale, bool has_wgps, KernelUsage& usage) {
  const auto descriptor = Cursor(bytes, 0, "a kernel's descriptor").read<KernelDescriptor>();
  const bool is_wave32 = has_wgps && ((descriptor.properties >> 10 & 1) != 0 || usage.wave == 32);
  const uint32_t block = (is_wave32 ? 8 : 4) * vgpr_scale;
  usage.wave = is_wave32 ? 32 : 64;
  usage.vgprs = std::max(((descriptor.rsrc1 & 0x3f) + 1) * block, usage.used_vgprs);
  usage.cu_mode = has_wgps && (descriptor.rsrc1 >> 29 & 1) == 0;
  usage.lds_bytes = std::max(usage.lds_bytes, descriptor.lds_bytes);
  usage.scratch_bytes = std::max(usage.scratch_bytes, descriptor.scratch_bytes);
}

} // namespace

bool is_code_object(Bytes start) {
  constexpr size_t machine = offsetof(Elf64_Ehdr, e_machine);
  return start.starts_with(k_elf_magic) && start.size() >= machine + 2 &&
         Cursor(start, machine, "").read<uint16_t>() == EM_AMDGPU;
}

void read_code_header(Bytes start, uint64_t size, CodeObject& code) {
  if (start.starts_with(k_bitcode_magic)) {
    code.form = CodeObject::Form::bitcode;
    return;
  }
  if (!is_code_object(start)) {
    damaged(
        fmt::format("its code for {} is neither a code object nor bitcode", code.target.name()));
  }
  const Elf64_Ehdr header = checked_elf_header(start, size);
  if (header.e_ident[EI_OSABI] != k_hsa_abi) {
    unreadable("GPU code for another runtime than HSA");
  }
  constexpr int newest = 6;
  if (header.e_ident[EI_ABIVERSION] + 2 > newest) {
    unreadable(fmt::format("a code object of version {}", header.e_ident[EI_ABIVERSION] + 2));
  }
  code.version = header.e_ident[EI_ABIVERSION] + 2;
  code.generic_version = header.e_flags >> 24;
}

CodeObject identify_code_object(Bytes start, uint64_t size, Bytes image) {
  CodeObject code{{"a GPU"}};
  read_code_header(start, size, code);
  if (code.form != CodeObject::Form::machine_code) {
    unreadable("bitcode that names no target");
  }
  const uint32_t flags = checked_elf_header(start, size).e_flags;
  const auto machine = std::ranges::find(k_elf_machines, flags & 0xff, &ElfMachine::number);
  if (machine == k_elf_machines.end()) {
    const std::string_view id = image.empty() ? "" : metadata_of(ElfFile(image)).target;
    if (!contains(id, "gfx")) {
      unreadable(fmt::format("code for the unknown processor number {:#x}", flags & 0xff));
    }
    code.target = target_of_id(id.substr(id.find("gfx")));
    return code;
  }
  code.target = target_of_id(machine->processor.view());
  const Processor* entry = code.target.entry;
  code.target.xnack =
      feature_in_flags(flags, 0, code.version, entry != nullptr && entry->has_xnack);
  code.target.sramecc =
      feature_in_flags(flags, 1, code.version, entry != nullptr && entry->has_sramecc);
  return code;
}

std::vector<NamedKernel> kernels_of(Bytes image, const Target& target) {
  const ElfFile elf(image);
  if (elf.header().e_ident[EI_ABIVERSION] == 0) {
    unreadable("the metadata of a code object of version 2");
  }
  if (elf.sections().empty()) {
    unreadable("a code object with no table of sections");
  }
  const Metadata metadata = metadata_of(elf);
  const Descriptors descriptors = descriptors_of(elf);
  if (metadata.kernels.empty() && !descriptors.empty()) {
    unreadable("kernels with no metadata");
  }
  const uint32_t vgpr_scale = target.matches(k_double_vgpr_blocks.view()) ? 2 : 1;
  const bool has_wgps = target.has_wave(32);
  std::vector<NamedKernel> kernels;
  kernels.reserve(metadata.kernels.size());
  for (const KernelMetadata& kernel : metadata.kernels) {
    const auto descriptor = descriptors.find(kernel.symbol);
    if (descriptor == descriptors.end()) {
      damaged(fmt::format("the kernel {} has no descriptor", quote(kernel.name)));
    }
    kernels.push_back({kernel.name, kernel.usage});
    apply_descriptor(descriptor->second, vgpr_scale, has_wgps, kernels.back().usage);
  }
  return kernels;
}

} // namespace libcaps
