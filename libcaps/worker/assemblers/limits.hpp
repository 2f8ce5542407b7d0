#pragma once

#include "assemblers/assembler.hpp"

namespace libcaps {

// Lines of "name value": the limits that the assembler enforces, and any metadata that it has.
std::string measure_limits(Assembler& assembler, const Target& target);

} // namespace libcaps
