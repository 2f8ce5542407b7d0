#include "assemblers/assembler.hpp"

#include "support/shared_library.hpp"

#include <algorithm>
#include <link.h>

namespace libcaps {

std::string ToolResult::quoted_log() const {
  return trim(log).empty() ? " and said nothing" : ": " + quote(trim(log));
}

Strings Assembler::loaded_libraries() {
  Strings paths;
  const auto note = [](dl_phdr_info* library, size_t, void* list) {
    static_cast<Strings*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(note, &paths);
  return paths;
}

Mode any_mode(TripleForm form) { return {{.processor = "gfx900"}, false, form}; }

Strings processors_listed(std::string_view listing) {
  Strings names;
  for (const std::string_view line : split_lines(listing)) {
    const auto words = split(line, k_blanks);
    // Features are listed in the same way, so a name such as gfx10-insts must not count.
    if (!words.empty() && is_processor_name(words[0]) &&
        std::ranges::find(names, words[0]) == names.end()) {
      names.emplace_back(words[0]);
    }
  }
  std::ranges::sort(names, precedes);
  return names;
}

std::string version_stated(std::string_view text) {
  constexpr std::string_view word = "version ";
  const size_t at = text.find(word);
  text = at == std::string_view::npos ? "" : text.substr(at + word.size());
  return std::string(text.substr(0, text.find_first_not_of("0123456789.")));
}

// This calls a C++ function, because the C API's LLVMGetVersion came only with LLVM 16.
std::string llvm_version_of(const SharedLibrary& library) {
  const char* (*const banner)() =
      SharedLibrary::Function{library.find("_ZN4llvm16LTOCodeGenerator16getVersionStringEv")};
  return banner != nullptr ? version_stated(banner()) : "";
}

} // namespace libcaps
