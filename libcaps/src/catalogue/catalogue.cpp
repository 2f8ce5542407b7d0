#include "catalogue/catalogue.hpp"

#include "catalogue/builtins.hpp"
#include "catalogue/mnemonics.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"

#include <algorithm>

namespace libcaps {
namespace {

// Open addressing in a fixed array: it is built on the way to a process's first answer, where a
// node per key would cost more than every look-up that follows.
class KeyIndex {
public:
  KeyIndex() {
    for (const Key& key : section_keys()) {
      m_slots[slot_of(key.name())] = static_cast<uint16_t>(key.bare_row + 1);
    }
  }

  [[nodiscard]] const Key* find(std::string_view name) const {
    const uint16_t entry = m_slots[slot_of(name)];
    return entry == 0 ? nullptr : &k_keys[entry - 1];
  }

private:
  [[nodiscard]] size_t slot_of(std::string_view name) const {
    size_t slot = std::hash<std::string_view>()(name) % m_slots.size();
    while (m_slots[slot] != 0 && k_keys[m_slots[slot] - 1].name() != name) {
      slot = (slot + 1) % m_slots.size();
    }
    return slot;
  }

  std::array<uint16_t, 2 * k_most_keys> m_slots{};
};

} // namespace

const Key* find_key(std::string_view name) {
  static const KeyIndex index;
  if (const Key* key = index.find(name)) {
    return key;
  }
  const size_t dot = name.find('.');
  const Key* key = dot == std::string_view::npos ? nullptr : index.find(name.substr(dot + 1));
  return key != nullptr && section_key(*key).section() == name.substr(0, dot) ? &section_key(*key)
                                                                              : nullptr;
}

const Key& key_named(std::string_view name) {
  if (const Key* key = find_key(name)) {
    return *key;
  }
  const bool is_for_has = is_listed_mnemonic(lower(name)) || is_listed_builtin(name);
  throw Error(CAPS_BAD_INPUT, "{} is not a key{}", quote(name),
              is_for_has ? "; `has` says whether an instruction or a builtin exists"
                         : key_suggestion(name));
}

std::string key_suggestion(std::string_view name) {
  const std::string_view bare = name.substr(name.find('.') + 1);
  if (const Key* key = find_key(bare)) {
    return fmt::format("; did you mean {}.{}?", section_key(*key).section(), key->name());
  }
  return suggestion(bare, transformed(section_keys(), &Key::name));
}

const Processor* find_processor(std::string_view name) {
  const auto found = std::ranges::find(k_processors, name, &Processor::name);
  return found == k_processors.end() ? nullptr : &*found;
}

bool matches_processor(std::string_view patterns, std::string_view processor) {
  const Processor* entry = find_processor(processor);
  const bool is_generic = entry != nullptr && !entry->members.empty();
  return std::ranges::all_of(split(is_generic ? entry->members : processor, " "), [&](auto name) {
    return matches_any_glob(patterns, without_stepping_suffix(name));
  });
}

Value table_value(const Key& key, const Processor* processor) {
  if (processor == nullptr) {
    return k_unknown;
  }
  const auto row = static_cast<size_t>(processor - k_processors.data());
  return k_table_values[(row * k_keys.size()) + index_of(key)];
}

Value constant_value(const Key& key, const Processor* processor, const Constants& measured) {
  const Value value = table_value(key, processor);
  if (value != k_unknown || key.section() != "hardware") {
    return value;
  }
  const auto found = measured.find(key.name());
  return found == measured.end() ? k_unknown : found->second.value_or(k_absent);
}

} // namespace libcaps
