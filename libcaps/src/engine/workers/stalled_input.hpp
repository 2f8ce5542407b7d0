#pragma once

#include "engine/question.hpp"
#include "support/error.hpp"

namespace libcaps {

// For a question that timed out: the error of a stalled file that the toolchain may have been
// waiting for, such as an include or TMPDIR. Then it is not the toolchain that needs mending.
std::optional<Error> find_stalled_input(const Question& question);

} // namespace libcaps
