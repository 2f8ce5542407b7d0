#pragma once

#include "assemblers/assembler.hpp"

namespace libcaps {

// The limits that the assembler enforces on operands and directives, under the names that
// limits.cpp gives them. A limit is 0 if the assembler takes none of its lines.
std::map<std::string_view, int> measure_limits(Assembler& assembler, const Mode& mode);

} // namespace libcaps
