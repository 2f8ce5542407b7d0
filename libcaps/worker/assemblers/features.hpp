#pragma once

#include "assemblers/assembler.hpp"

namespace libcaps {

// Whether the mode's extra features reach this assembler. Throws CAPS_BAD_INPUT for one that it
// does not know, which LLVM itself would ignore with a message.
bool takes_features(Assembler& assembler, Mode mode);

} // namespace libcaps
