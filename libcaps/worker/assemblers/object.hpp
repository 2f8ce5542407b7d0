#pragma once

#include "support/text.hpp"

#include <map>

namespace libcaps {

inline constexpr std::string_view k_label_prefix = ".caps";

// What the assembler's output says about the source.
struct ObjectFile {
  struct Address {
    size_t section = 0;
    uint64_t offset = 0;
    auto operator<=>(const Address&) const = default;
  };

  // The result is empty if the bytes are not an ELF file.
  explicit ObjectFile(std::string_view bytes, size_t label_count = 0);

  int abi_version = 0;
  uint32_t flags = 0;
  std::vector<std::string_view> sections; // these point into the bytes

  // The address of each label that is k_label_prefix and a number, by that number. The section of
  // one that is missing is 0.
  std::vector<Address> labels;

  // Each use of an undefined symbol as a bare value. A use with a modifier, such as @rel32@lo, is
  // left out, because its author clearly means it to be linked.
  std::map<Address, std::string> undefined_uses;
};

} // namespace libcaps
