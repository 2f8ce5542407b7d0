#pragma once

#include "support/text.hpp"

#include <map>

namespace libcaps {

// What the assembler's output says about the source.
struct ObjectFile {
  struct Address {
    size_t section = 0;
    uint64_t offset = 0;
    auto operator<=>(const Address&) const = default;
  };

  // The result is empty if the bytes are not an ELF file.
  explicit ObjectFile(std::string_view bytes);

  int abi_version = 0;
  uint32_t flags = 0;
  std::vector<std::string_view> sections; // these point into the bytes
  std::map<std::string, Address> labels;

  // Each use of an undefined symbol as a bare value. A use with a modifier, such as @rel32@lo, is
  // left out, because its author clearly means it to be linked.
  std::map<Address, std::string> undefined_uses;
};

} // namespace libcaps
