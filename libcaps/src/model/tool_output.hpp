// Finds the assembly in what tools print: llvm-objdump's listing, Triton's dump, and the offload
// bundle that a HIP compiler writes for -S.
#pragma once

#include "support/text.hpp"

namespace libcaps {

// A run of a file's lines that is assembled as one source.
struct SourcePart {
  std::string target;      // the target id that it was compiled for; empty if the file does not say
  size_t lines_before = 0; // in the file
  size_t offset = 0;       // of its first byte in the file

  // What is no assembly is overwritten with spaces, so each byte keeps its place.
  std::string text;
};

struct SetAside {
  std::string what;
  size_t first_line = 0; // from 1
  size_t lines = 0;
};

struct ToolOutput {
  std::vector<SourcePart> parts; // in the order of the file; never empty
  std::vector<SetAside> set_aside;
};

// Counts lines under the entry of that description, and adds the entry if it is new.
void add_set_aside(std::vector<SetAside>& all, std::string_view what, size_t first_line,
                   size_t lines);

// Gives nothing for an ordinary source. Throws CAPS_BAD_INPUT for a tool's output that is cut short
// or holds no assembly for an AMD GPU.
std::optional<ToolOutput> read_tool_output(std::string_view file);

} // namespace libcaps
