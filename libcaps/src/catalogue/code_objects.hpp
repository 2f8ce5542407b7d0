// The tables of probes/code-objects.json, whose schema describes them.
#pragma once

#include "catalogue/tables.hpp"

namespace libcaps {

struct ElfMachine {
  uint32_t number;
  Text processor;
};

struct RocmNeed {
  Text what; // such as "code object v5"
  int major;
  int minor;
};

struct KernelFolder {
  Text library;
  Text folder;
  Text variable;
};

extern const std::span<const ElfMachine> k_elf_machines;
extern const std::span<const RocmNeed> k_rocm_needs;
extern const std::span<const KernelFolder> k_kernel_folders;
extern const Text k_double_vgpr_blocks; // patterns
extern const uint32_t k_least_generic_version;

} // namespace libcaps
