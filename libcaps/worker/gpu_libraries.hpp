#pragma once

#include <string>

namespace libcaps {

// Asks "libdrm" or "hsa-runtime" for its GPUs, sends the host its report, and exits.
[[noreturn]] void report_gpus(const std::string& library);

} // namespace libcaps
