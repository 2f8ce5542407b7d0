// What can be told about assembly text without an assembler.
#pragma once

#include "support/text.hpp"

#include <functional>

namespace libcaps {

// A plain line is a single instruction that can neither read a file nor affect another line in a
// batch. Only plain lines are batched, cached, or assembled by the daemon. If the text is one, this
// gives it without the blanks around it or a ";" comment.
std::optional<std::string_view> plain_line(std::string_view text);

// Removes a byte-order mark, and turns every kind of line ending into "\n".
std::string normalised_source(std::string_view source);

struct SourceLine {
  enum class Kind {
    blank,       // or only comments and labels
    instruction, // or a macro's invocation
    directive,   // or an assignment
    metadata     // of a kernel descriptor or a metadata block, with its first and last line
  };
  std::string_view text; // without its line ending
  std::string_view code; // the part of `text` after labels and before a comment
  std::string_view name; // the first word of `code`
  Kind kind = Kind::blank;
  bool in_macro = false;  // inside .macro, .rept or .irp, so assembled any number of times
  bool continues = false; // a /* comment is still open at its end
};

// The views point into `source`, which may have a byte-order mark and any line endings.
std::vector<SourceLine> scan_source(std::string_view source);

// The same, for a caller that need not keep the lines.
void scan_source(std::string_view source, const std::function<void(const SourceLine&)>& visit);

// Only the `text` of each line.
std::vector<std::string_view> line_texts(std::string_view source);

// Tells for each line whether it is an instruction that is sure to be assembled as it stands. A
// line is not if it is under an .if, is in a macro that nothing invokes, or invokes a macro.
std::vector<bool> certainly_assembled(const std::vector<SourceLine>& lines);

// Blanks the directives and metadata that tie compiler output to one target. No line moves.
std::string without_target_directives(std::string_view source);

bool is_symbol_name(std::string_view word);

// The symbols and registers in a line of code.
std::vector<std::string_view> words_in(std::string_view code);

} // namespace libcaps
