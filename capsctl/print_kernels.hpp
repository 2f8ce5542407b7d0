#pragma once

#include "queries/binaries/kernels.hpp"

namespace capsctl {

// Each writes one row at a time, so that memory does not grow with the output.
void print_kernel_table(const libcaps::KernelList& list);
void print_kernel_json(const libcaps::KernelList& list);

} // namespace capsctl
