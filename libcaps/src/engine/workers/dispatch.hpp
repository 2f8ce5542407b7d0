#pragma once

#include "engine/workers/pool.hpp"

namespace libcaps {

// Puts questions to a worker, in as few runs as their order allows. One that hangs or kills the
// assembler costs only its own answer. The description is the toolchain's, and may be empty
// only if the question asks for it.
std::vector<Result<std::string>> dispatch(WorkerPool& pool, const Toolchain& toolchain,
                                          const Description& description,
                                          std::span<const Question* const> questions,
                                          Duration time_limit);

} // namespace libcaps
