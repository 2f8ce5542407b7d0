// What libdrm and the HSA runtime say. Each is loaded in a worker of its own.
#pragma once

#include "devices/view.hpp"

namespace libcaps {

// {"gpus": [...]} or {"unavailable": reason}, with "failed" if the library hung or crashed.
Json ask_libdrm();
Json ask_runtime(const Environment& environment);

// Where the runtime's GPUs differ from `devices`.
Json runtime_disagreements(const Json& devices, const Json& runtime_gpus);

} // namespace libcaps
