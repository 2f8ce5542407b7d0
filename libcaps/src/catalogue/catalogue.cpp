#include "catalogue/catalogue.hpp"

#include "support/error.hpp"

#include <algorithm>

namespace libcaps {
namespace {

// Open addressing in a fixed array: it is built on the way to a process's first answer, where a
// node per key would cost more than every look-up that follows.
class KeyIndex {
public:
  KeyIndex() {
    for (const Key& key : k_keys) {
      m_slots[slot_of(key.name)] = static_cast<uint16_t>(index_of(key) + 1);
    }
  }

  [[nodiscard]] const Key* find(std::string_view name) const {
    const uint16_t entry = m_slots[slot_of(name)];
    return entry == 0 ? nullptr : &k_keys[entry - 1];
  }

private:
  [[nodiscard]] size_t slot_of(std::string_view name) const {
    size_t slot = std::hash<std::string_view>()(name) % m_slots.size();
    while (m_slots[slot] != 0 && k_keys[m_slots[slot] - 1].name != name) {
      slot = (slot + 1) % m_slots.size();
    }
    return slot;
  }

  std::array<uint16_t, 2 * k_most_keys> m_slots{};
};

class Deriver {
public:
  Deriver(const Processor* processor, const std::vector<bool>& accepted)
      : m_processor(processor), m_accepted(accepted) {}

  [[nodiscard]] Value value_of(const Key& key) const {
    const auto holds = [this](const Term& term) { return this->holds(term); };
    if (!std::ranges::all_of(terms_in(key.present_if), holds)) {
      return k_absent;
    }
    const std::span<const Term> terms = terms_in(key.terms);
    if (key.rule == Rule::table) {
      return table_value(key, m_processor);
    }
    if (key.rule == Rule::all) {
      return std::ranges::all_of(terms, holds) ? 1 : 0;
    }
    // `any` is `first` with every value 1, and `value` is `first` with no terms.
    const auto first = std::ranges::find_if(terms, holds);
    return first != terms.end() ? first->value : key.otherwise;
  }

private:
  [[nodiscard]] bool holds(const Term& term) const {
    if (term.kind == Term::Kind::probe) {
      return m_accepted[term.index];
    }
    const Value value = value_of(k_keys[term.index]);
    return (is_known(value) && value != 0) == (term.kind == Term::Kind::key);
  }

  const Processor* m_processor;
  const std::vector<bool>& m_accepted;
};

} // namespace

const Key* find_key(std::string_view name) {
  static const KeyIndex index;
  if (const Key* key = index.find(name)) {
    return key;
  }
  const size_t dot = name.find('.');
  const Key* key = dot == std::string_view::npos ? nullptr : index.find(name.substr(dot + 1));
  return key != nullptr && key->section == name.substr(0, dot) ? key : nullptr;
}

const Key& key_named(std::string_view name) {
  if (const Key* key = find_key(name)) {
    return *key;
  }
  throw Error(CAPS_BAD_INPUT, "{} is not a key{}", quote(name), key_suggestion(name));
}

std::string key_suggestion(std::string_view name) {
  const std::string_view bare = name.substr(name.find('.') + 1);
  if (const Key* key = find_key(bare)) {
    return fmt::format("; did you mean {}.{}?", key->section, key->name);
  }
  std::vector<std::string_view> names;
  for (const Key& key : k_keys) {
    names.push_back(key.name);
  }
  return suggestion(bare, names);
}

const Processor* find_processor(std::string_view name) {
  const auto found = std::ranges::find(k_processors, name, &Processor::name);
  return found == k_processors.end() ? nullptr : &*found;
}

std::string_view catalogue_document(std::string_view name) {
  const auto found = std::ranges::find(k_documents, name, &Named::name);
  return found == k_documents.end() ? "" : found->text;
}

Value table_value(const Key& key, const Processor* processor) {
  if (processor == nullptr) {
    return k_unknown;
  }
  const auto row = static_cast<size_t>(processor - k_processors.data());
  return k_table_values[(row * k_keys.size()) + index_of(key)];
}

std::vector<Value> derive(const Processor* processor, const std::vector<bool>& accepted) {
  const Deriver deriver(processor, accepted);
  std::vector<Value> values;
  values.reserve(k_keys.size());
  for (const Key& key : k_keys) {
    values.push_back(deriver.value_of(key));
  }
  return values;
}

} // namespace libcaps
