// TableGen writes the table as one string of names, each after a byte that gives its length.
#include "assemblers/mnemonic_table.hpp"

#include "engine/question.hpp"
#include "support/file.hpp"

#include <cstring>
#include <ranges>

namespace libcaps {
namespace {

constexpr std::string_view k_anchor = "\x08s_endpgm";
constexpr size_t k_fewest_names = 500;

// Walks back from an entry to the first one. No name is so long that its length could be mistaken
// for a character of a name.
size_t table_start(std::string_view bytes, size_t entry) {
  while (true) {
    size_t length = 0;
    while (length + 1 < entry && is_word_character(bytes[entry - length - 1])) {
      ++length;
    }
    if (length == 0 || static_cast<size_t>(bytes[entry - length - 1]) != length) {
      return entry;
    }
    entry -= length + 1;
  }
}

Strings names_from(std::string_view table) {
  Strings names;
  while (!table.empty()) {
    const std::string_view name = table.substr(1, static_cast<unsigned char>(table[0]));
    if (!is_mnemonic(name)) {
      break;
    }
    names.emplace_back(name);
    table.remove_prefix(name.size() + 1);
  }
  return names;
}

Strings names_in(std::string_view bytes) {
  for (const char* at = bytes.data(); at != bytes.end(); ++at) {
    at = static_cast<const char*>(
        memmem(at, static_cast<size_t>(bytes.end() - at), k_anchor.data(), k_anchor.size()));
    if (at == nullptr) {
      break;
    }
    const size_t start = table_start(bytes, static_cast<size_t>(at - bytes.data()));
    if (Strings names = names_from(bytes.substr(start)); names.size() >= k_fewest_names) {
      return names;
    }
  }
  return {};
}

} // namespace

Strings read_mnemonic_table(const Toolchain& toolchain) {
  // The table is in libLLVM if there is one, and libLLVM is among the last files.
  for (const ToolchainFile& file : toolchain.files | std::views::reverse) {
    if (Strings names = names_in(MappedFile(file.path).bytes()); !names.empty()) {
      return names;
    }
  }
  return {};
}

} // namespace libcaps
