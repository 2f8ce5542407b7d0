#pragma once

#include "engine/workers/pool.hpp"

namespace libcaps {

// Puts questions to a worker, in as few runs as their order allows. One that hangs or kills the
// assembler costs only its own answer. `kind` is the description's, or empty when that is the
// question.
std::vector<Result<std::string>> dispatch(WorkerPool& pool, const Toolchain& toolchain,
                                          const std::string& kind,
                                          std::span<const Question* const> questions);

} // namespace libcaps
