#pragma once

#include "support/text.hpp"

namespace libcaps {

// Where a line is, and what it says, if it is not in the source itself. Otherwise both are empty.
struct IncludedLine {
  std::string file;
  std::string text;

  bool operator==(const IncludedLine&) const = default;
};

struct Diagnostic {
  size_t line = 0;      // from 1; 0 where the assembler names no line of the source
  bool is_error = true; // false for a warning
  std::string message;
  IncludedLine included;

  bool operator==(const Diagnostic&) const = default;
};

// Shortens a message and reduces it to ASCII, because it may quote any byte of the source and must
// travel in JSON.
std::string ascii_message(std::string_view message);

// Reads LLVM's "name:line:column: severity: message" lines, where `source_name` is how the name of
// our source ends. An error inside a macro gets the line that invoked the macro. Messages of a
// compiler driver, which say nothing about the source, are left out. The worker's copies of
// included files, which are under /proc, keep their names and lines.
std::vector<Diagnostic> parse_diagnostics(std::string_view log, std::string_view source_name);

} // namespace libcaps
