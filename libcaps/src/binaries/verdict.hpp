// Whether what was read runs on a GPU. Nothing here does I/O.
#pragma once

#include "api.hpp"
#include "binaries/file_sets.hpp"

namespace libcaps {

// All that was read for one question.
struct FilesRead {
  [[nodiscard]] Errors errors() const;
  [[nodiscard]] int64_t files_with_code() const;

  std::vector<BinaryFile> files;
  std::vector<api::MissingFile> missing;
};

// The same, ready to be judged. It cannot be copied, since `sets` points into it.
struct Binaries : FilesRead {
  explicit Binaries(FilesRead read) : FilesRead(std::move(read)), sets(file_sets(files)) {}
  Binaries(Binaries&&) = default;
  Binaries& operator=(Binaries&&) = default;

  std::vector<FileSet> sets;
};

struct Gpu {
  Target target;             // what the runtime takes it for
  std::string chip;          // what it is; empty if the driver does not say
  std::string overridden_by; // the variable that makes the two differ
  std::optional<std::string> name;
  bool is_integrated = false;
  size_t index = 0; // what HIP_VISIBLE_DEVICES calls it

  static Gpu of(const Target& target) { return {target, target.processor}; }
  // Whether the two get the same verdict.
  [[nodiscard]] bool is_like(const Gpu& other) const {
    return target == other.target && chip == other.chip;
  }
};

// `host` is all the GPUs that the process would see, in the runtime's order. With it, the verdict
// says which to hide.
api::RunVerdict judge(const Binaries& binaries, const Gpu& gpu, std::span<const Gpu> host = {});

// The processors whose kernels must have been read for judge() to weigh every override. Without
// them it advises none that is safe only for some kernels, and has no verdict on one that is set.
Strings kernels_needed(const Binaries& binaries, std::span<const Gpu> gpus);

// The occupancy of a kernel on a chip. Throws as occupancy_of() does.
caps_occupancy_result occupancy_on(const Target& chip, const KernelUsage& kernel,
                                   uint32_t workgroup);

} // namespace libcaps
