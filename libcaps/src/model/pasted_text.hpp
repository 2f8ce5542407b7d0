// What text picks up on its way through a terminal or a web page: colour codes and no-break spaces.
#pragma once

#include "support/text.hpp"

namespace libcaps {

// The text without escape sequences and with plain spaces, or nothing if it is so already. No line
// moves.
std::optional<std::string> without_paste_marks(std::string_view text);

// An assembler's message on a line, followed by any such mark in its code, which is hard to see.
std::string with_paste_hint(std::string message, std::string_view line);

} // namespace libcaps
