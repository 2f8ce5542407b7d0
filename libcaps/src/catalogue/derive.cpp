// Applies the keys' rules. A condition is 1, 0 or k_unknown, so that doubt never turns into 0.
#include "catalogue/catalogue.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr Value k_pending = std::numeric_limits<Value>::max();

Value mnemonic_exists(std::string_view objection) {
  if (objection.starts_with("instruction not supported") ||
      objection.starts_with(k_unknown_mnemonic)) {
    return 0;
  }
  try {
    // Any other "not supported" is said of an operand, so it cannot deny the mnemonic.
    return existence_of(objection) == Existence::exists ? 1 : k_unknown;
  } catch (const Error&) {
    return k_unknown;
  }
}

// Works out each value that is k_pending when it is first needed.
class Deriver {
public:
  // With no objections, the values come from a snapshot and no probe can be looked at.
  Deriver(const Processor* processor, std::span<const std::string_view> objections,
          const Constants& measured, Values& values)
      : m_processor(processor), m_objections(objections), m_measured(measured), m_values(values) {}

  Value value_of(const Key& key) {
    Value& value = m_values[index_of(key)];
    if (value == k_pending) {
      value = apply_rule(key);
    }
    return value;
  }

private:
  Value apply_rule(const Key& key) {
    if (const Value present = all_hold(key, key.present_if); present != 1) {
      return present == 0 ? k_absent : k_unknown;
    }
    switch (key.rule) {
    case Rule::table:
      return constant_value(key, m_processor, m_measured);
    case Rule::device:
      return k_unknown;
    case Rule::product: {
      const Value value = product(key.terms);
      return value == k_absent && key.instead.count > 0 ? product(key.instead) : value;
    }
    case Rule::all: {
      const Value all = all_hold(key, key.terms);
      return all == 0 ? otherwise(key) : all;
    }
    default: // `any` is `first` with every value 1, and `value` is `first` with no terms.
      return first_holding(key);
    }
  }

  Value first_holding(const Key& key) {
    bool in_doubt = false;
    for (const Term& term : terms_in(key.terms)) {
      const Value holds = this->holds(key, term);
      if (holds == 1) {
        return in_doubt && key.rule == Rule::first ? k_unknown : term.value;
      }
      in_doubt = in_doubt || holds == k_unknown;
    }
    return in_doubt ? k_unknown : otherwise(key);
  }

  Value otherwise(const Key& key) {
    const auto holds = [&](const Term& term) { return this->holds(key, term) == 1; };
    return !key.has_control || std::ranges::any_of(terms_in(key.control), holds) ? key.otherwise
                                                                                 : k_unknown;
  }

  Value all_hold(const Key& key, RowRange range) {
    Value all = 1;
    for (const Term& term : terms_in(range)) {
      const Value holds = this->holds(key, term);
      if (holds == 0) {
        return 0;
      }
      all = std::min(all, holds);
    }
    return all;
  }

  Value product(RowRange range) {
    Value result = 1;
    for (const Term& term : terms_in(range)) {
      const Value factor = term.is_about_key() ? value_of(k_keys[term.index]) : term.value;
      if (!is_known(factor)) {
        return factor;
      }
      if (__builtin_mul_overflow(result, factor, &result)) { // a snapshot may hold any number
        return k_unknown;
      }
    }
    return result;
  }

  Value holds(const Key& key, const Term& term) {
    if (term.is_about_key()) {
      const Value value = value_of(k_keys[term.index]);
      const bool is_set = is_known(value) && value != 0;
      return value == k_unknown ? value : Value{is_set == (term.kind == Term::Kind::key)};
    }
    if (m_objections.empty()) {
      return k_unknown;
    }
    const std::string_view objection = m_objections[term.index];
    if (term.kind == Term::Kind::refused) {
      return Value{contains(objection, term.words.view())};
    }
    const Value result =
        term.kind == Term::Kind::exists ? mnemonic_exists(objection) : Value{objection.empty()};
    const Text false_on = k_probes[term.index].false_on;
    const bool is_known_error = result != 0 && is_bare(key) && false_on.size > 0 &&
                                m_processor != nullptr &&
                                matches_processor(false_on.view(), m_processor->name);
    return is_known_error ? 0 : result;
  }

  const Processor* m_processor;
  std::span<const std::string_view> m_objections;
  const Constants& m_measured;
  Values& m_values;
};

// What a stored value of the section's row says of a probed bare row.
Value told_by_section(const Key& key, const Processor* processor, const Values& values) {
  const Key& compatible = section_key(key);
  const Value value = values[index_of(compatible)];
  // The other caveats are about processors that revision 1 did not cover.
  const bool is_newer = processor == nullptr || processor->since > 1;
  const bool may_differ = key.has_own_probes || (is_newer && !compatible.caveat().empty());
  return value == 0 && may_differ ? k_unknown : value;
}

} // namespace

Values derive(const Processor* processor, std::span<const std::string_view> objections,
              const Constants& measured) {
  if (objections.size() != k_probes.size()) {
    throw Error(CAPS_SYSTEM_ERROR, "an answer has {} verdicts for {} probes", objections.size(),
                k_probes.size());
  }
  Values values(k_keys.size(), k_pending);
  Deriver deriver(processor, objections, measured, values);
  for (const Key& key : k_keys) {
    deriver.value_of(key);
  }
  return values;
}

void complete_bare_values(const Processor* processor, Values& values) {
  values.resize(k_keys.size(), k_unknown);
  Values completed = values;
  for (const Key& key : k_keys) {
    if (Value& value = completed[index_of(key)]; value == k_unknown) {
      const bool has_probes = std::ranges::any_of(terms_in(key.terms), &Term::is_about_probe);
      value = has_probes ? told_by_section(key, processor, values) : k_pending;
    }
  }
  const Constants none;
  Deriver deriver(processor, {}, none, completed);
  for (const Key& key : bare_keys()) {
    const Value value = deriver.value_of(key);
    const bool is_probed = key.rule <= Rule::value;
    values[index_of(key)] =
        value == k_unknown && is_probed ? told_by_section(key, processor, values) : value;
  }
}

} // namespace libcaps
