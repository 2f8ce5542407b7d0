#pragma once

#include "support/text.hpp"

#include <map>

namespace libcaps {

// What the assembler's output says about the source. The views point into the object.
struct ObjectFile {
  struct Place {
    size_t section = 0;
    uint64_t offset = 0;
    auto operator<=>(const Place&) const = default;
  };

  // Empty if the bytes are no 64-bit ELF file.
  explicit ObjectFile(std::string_view bytes);

  std::vector<std::string_view> sections;
  std::map<std::string_view, Place> labels;

  // Each use of an undefined symbol as a bare value: without a modifier such as @rel32@lo, which
  // shows that its author means it to be linked.
  std::map<Place, std::string_view> undefined_uses;
};

} // namespace libcaps
