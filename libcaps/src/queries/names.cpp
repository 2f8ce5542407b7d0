#include "queries/names.hpp"

#include "catalogue/builtins.hpp"
#include "catalogue/catalogue.hpp"
#include "catalogue/mnemonics.hpp"
#include "engine/question.hpp"

namespace libcaps {

bool looks_like_mnemonic(std::string_view word) {
  const std::string mnemonic = lower(word);
  return is_mnemonic(mnemonic) && (contains(word, "_") || is_listed_mnemonic(mnemonic));
}

void refuse_near_miss(const std::string& name) {
  const std::string mnemonic = lower(name);
  if (is_listed_mnemonic(mnemonic)) {
    return;
  }
  for (const Key& key : section_keys()) {
    if (lower(key.name()) == mnemonic) {
      throw Error(CAPS_BAD_INPUT, "{} is a key, not an instruction; `get` gives its value",
                  key.name());
    }
  }
  for (const std::string_view prefix : {k_builtin_prefix, std::string_view("__builtin_")}) {
    if (const std::string builtin = std::string(prefix) + mnemonic; is_listed_builtin(builtin)) {
      throw Error(CAPS_BAD_INPUT, "{} is not an instruction; did you mean {}?", quote(name),
                  builtin);
    }
  }
  if (mnemonic.starts_with("has")) { // as most keys do, and no instruction
    refuse_unknown_name(name);
  }
  if (const std::string_view near = nearest_mnemonic(mnemonic); !near.empty()) {
    throw Error(CAPS_BAD_INPUT, "{} is not an instruction{}", quote(name),
                slip_suggestion(mnemonic, near, listed_mnemonics()));
  }
}

void refuse_unknown_name(const std::string& name) {
  const std::string mnemonic = lower(name);
  if (!is_listed_builtin(name) && !is_listed_mnemonic(mnemonic)) {
    const std::string_view near = nearest_mnemonic(mnemonic);
    throw Error(CAPS_BAD_INPUT,
                "{} is not a key, an instruction or a builtin, of this toolchain or of any that "
                "libcaps knows{}",
                quote(name),
                near.empty() ? key_suggestion(name)
                             : slip_suggestion(mnemonic, near, listed_mnemonics()));
  }
}

} // namespace libcaps
