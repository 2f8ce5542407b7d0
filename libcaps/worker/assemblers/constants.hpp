#pragma once

#include "assemblers/assembler.hpp"

namespace libcaps {

// Derives a processor's constants from the toolchain alone, without the catalogue. A constant that
// the toolchain does not show beyond doubt is left out. Throws if the toolchain fails a control.
Constants derive_constants(Assembler& assembler, const Description& toolchain,
                           const std::string& processor);

} // namespace libcaps
