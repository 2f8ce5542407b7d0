#pragma once

#include "support/text.hpp"

namespace libcaps {

// What the headers of a program or library say about it.
struct Binary {
  enum class Form { other, script, executable, library };
  Form form = Form::other;
  std::string build_id; // hex; empty if it has none
  std::string soname;
  Strings needed;
  std::string rpath; // searched for the dependencies of its dependencies too
  std::string runpath;
};

// Throws CAPS_NO_TOOLCHAIN if the file cannot be opened. ELF for another machine is `other`.
Binary inspect_binary(const std::string& path);

} // namespace libcaps
