// The other ways to write an instruction, by the rules in probes/spellings.json.
#pragma once

#include "catalogue/target.hpp"

namespace libcaps {

// The names under which `target` might know the instruction that `from` calls `mnemonic`. Throws
// CAPS_BAD_INPUT if the name has several meanings and `from` does not settle which.
Strings other_names(std::string_view mnemonic, const Target& target, const Target* from);

// The same for a whole instruction, with its operands as they are or as that spelling needs them.
Strings other_spellings(std::string_view code, const Target& target, const Target* from);

// Every name that the rules know, among them aliases that an assembler's table lacks.
Strings all_spelt_names();

// In lower case, and without a suffix such as _e64.
std::string bare_mnemonic(std::string_view code);

} // namespace libcaps
