// The I/O behind `inspect`, `runs` and `kernels`.
#pragma once

#include "binaries/verdict.hpp"
#include "queries/context.hpp"

namespace libcaps {

struct ReadOptions {
  bool follows_needs = false;
  Strings kernel_targets; // the processors whose kernels are wanted, or k_every_target
};

FilesRead read_binaries(Context& context, const Strings& paths, const ReadOptions& options);

// With all that judge() needs to know for any of these GPUs.
Binaries read_binaries_for(Context& context, const Strings& paths, bool follows_needs,
                           std::span<const Gpu> gpus);

struct NamedGpus {
  std::vector<Gpu> gpus; // no two alike
  std::vector<Gpu> host; // every visible one, if `native` was among the names
};

// What `--on` stands for. It takes no toolchain.
NamedGpus gpus_named(Context& context, const Strings& names);

} // namespace libcaps
