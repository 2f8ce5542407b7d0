#pragma once

#include "engine/provider.hpp"

namespace libcaps {

// What each format of `export` is written from.
struct Exported {
  // A name that a build can use, and its value for each target.
  struct Definition {
    std::string name;          // "HasMFMA", "asmCaps_HasMFMA", a mnemonic or a builtin
    const Key* key = nullptr;  // null for a mnemonic or a builtin
    bool is_qualified = false; // by a section
    std::vector<Value> values;
  };

  std::string toolchain; // safe inside a comment or a string of any of the formats
  std::vector<Target> targets;
  std::vector<Values> values; // for each target
  std::vector<Definition> definitions;

  // The indexes of the targets that each of the caller's own spellings stands for.
  ByName<std::vector<size_t>> spellings;

  [[nodiscard]] std::string target_names(std::string_view separator) const;

  // Why a value is k_unknown, with no character that would end a string in C or in CMake.
  [[nodiscard]] std::string why_unknown(const Definition& definition, size_t target) const;
};

std::string export_as_header(const Exported& exported);
std::string export_as_cmake(const Exported& exported);
std::string export_as_page(Provider& provider, const Exported& exported);

} // namespace libcaps
