#pragma once

#include "engine/provider.hpp"

namespace libcaps {

using MatrixInstructions = std::vector<api::MatrixInstruction>;

// Those of each target, with the example lines that the assembler accepts.
std::vector<Result<MatrixInstructions>> matrix_instructions(Provider& provider,
                                                            std::span<const Target> targets);

} // namespace libcaps
