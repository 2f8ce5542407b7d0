#include "catalogue/target.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr std::string_view k_prefix = "gfx";
constexpr std::string_view k_generic = "-generic";

// The generation in a name of the right shape, else 0. Toolchains newer than the catalogue bring
// new names, so the shape is all that can be checked here.
uint64_t generation(std::string_view processor) {
  uint64_t major = 0;
  if (const auto version = processor_version(processor)) {
    major = static_cast<uint64_t>((*version)[0]);
  } else if (processor.starts_with(k_prefix) && processor.ends_with(k_generic)) {
    processor.remove_suffix(k_generic.size());
    const auto numbers = split(processor.substr(k_prefix.size()), "-");
    if ((numbers.size() == 1 || numbers.size() == 2) && parse_number(numbers.back())) {
      major = parse_number(numbers[0]).value_or(0);
    }
  }
  return major >= 6 && major < 20 ? major : 0;
}

std::string reason_for_unknown(const Key& key, const Target& target) {
  constexpr const char* not_stored = "the snapshot does not hold it";
  if (key.rule == Rule::device) {
    return fmt::format("it belongs to a device; use {}, or {}.{} for rocisa's value",
                       key.ask.view(), section_key(key).section(), key.name());
  }
  if (key.rule == Rule::product) {
    for (const Term& term : terms_in(key.terms)) {
      if (term.is_about_key() && table_value(k_keys[term.index], target.entry) == k_unknown) {
        return reason_for_unknown(k_keys[term.index], target);
      }
    }
    return not_stored;
  }
  if (key.rule != Rule::table) {
    return is_bare(key)
               ? "either the snapshot does not hold it (`capsctl check --update` adds it), "
                 "or the assembler takes no spelling that would settle it"
               : not_stored;
  }
  const std::string_view nor_toolchain =
      key.section() == "hardware" ? ", and it was not derived from the toolchain" : "";
  if (target.entry == nullptr) {
    return fmt::format("the catalogue does not cover {}{}", target.processor, nor_toolchain);
  }
  if (table_value(key, target.entry) != k_unknown) {
    return not_stored;
  }
  const auto members = split(target.entry->members, " ");
  if (!members.empty() && table_value(key, find_processor(members[0])) != k_unknown) {
    return fmt::format("its members ({}) disagree", target.entry->members);
  }
  return key.section() == "hardware" || is_bare(key)
             ? fmt::format("the catalogue has no value for it{}", nor_toolchain)
             : "rocisa has no value for it";
}

} // namespace

std::string Target::name() const {
  const auto feature = [](const char* label, std::optional<bool> on) {
    return on ? fmt::format("{}{}", label, *on ? '+' : '-') : "";
  };
  return processor + feature(":sramecc", sramecc) + feature(":xnack", xnack);
}

bool Target::has_wave(int size) const {
  static const Key& wave32 = key_named("hasWave32");
  static const Key& wave64 = key_named("hasWave64");
  if (size != 32 && size != 64) {
    return false;
  }
  const Value value = table_value(size == 32 ? wave32 : wave64, entry);
  return is_known(value) ? value == 1 : size == 64 || generation(processor) >= 10;
}

int Target::wave(int requested) const {
  if (requested != 0 && !has_wave(requested)) {
    throw Error(CAPS_BAD_INPUT, "{} has no wave size {}", processor, requested);
  }
  return requested != 0 ? requested : default_wave();
}

// clang sorts the ids, and wants the first of each processor to name every feature that a later
// one does. So it takes xnack+ beside sramecc+:xnack-, though neither beside the plain processor.
void check_offload_list(std::span<const Target> targets) {
  std::vector<Target> sorted(targets.begin(), targets.end());
  std::ranges::sort(sorted, {}, &Target::name);
  for (const Target& target : sorted) {
    const Target& first = *std::ranges::find(sorted, target.processor, &Target::processor);
    const bool adds_xnack = target.xnack && !first.xnack;
    if (adds_xnack || (target.sramecc && !first.sramecc)) {
      throw Error(CAPS_BAD_INPUT,
                  "clang refuses {} together with {}: one names {} and the other does not",
                  first.name(), target.name(), adds_xnack ? "xnack" : "sramecc");
    }
  }
}

std::string processor_name(uint64_t major, uint64_t minor, uint64_t stepping) {
  constexpr std::string_view digits = "0123456789abcdef";
  return major < 100 && minor < digits.size() && stepping < digits.size()
             ? fmt::format("{}{}{}{}", k_prefix, major, digits[minor], digits[stepping])
             : "";
}

std::optional<std::array<int, 3>> processor_version(std::string_view processor) {
  processor = without_stepping_suffix(processor);
  const size_t size = processor.size();
  if (!processor.starts_with(k_prefix) || size < 6 || size > 7 || processor[3] == '0') {
    return std::nullopt;
  }
  const auto major = parse_number(processor.substr(3, size - 5));
  const auto rest = parse_number(processor.substr(size - 2), 16);
  if (!major || !rest) {
    return std::nullopt;
  }
  return {{static_cast<int>(*major), static_cast<int>(*rest / 16), static_cast<int>(*rest % 16)}};
}

bool is_processor_name(std::string_view name) { return generation(name) != 0; }

bool precedes(std::string_view a, std::string_view b) {
  const auto order = [](std::string_view name) {
    return std::pair(generation(name.substr(0, name.find(':'))), name);
  };
  return order(a) < order(b);
}

Strings sorted_targets(Strings names) {
  std::ranges::sort(names, precedes);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

std::string identifier_of(const Target& target) {
  std::string name = target.processor;
  std::ranges::replace(name, '-', '_');
  for (const auto& [feature, on] :
       {std::pair("sramecc", target.sramecc), {"xnack", target.xnack}}) {
    if (on) {
      name += fmt::format("_{}_{}", feature, *on ? "on" : "off");
    }
  }
  return name;
}

std::string target_macro(const Target& target) {
  return fmt::format("__{}__", identifier_of({target.processor}));
}

std::string why_not_known(const Key& key, const Target& target) {
  return fmt::format("{} is not known for {}: {}", key.name(), target.processor,
                     reason_for_unknown(key, target));
}

Value known_value(const Key& key, const Target& target, Value value) {
  if (value == k_absent) {
    throw Error(CAPS_ABSENT, "{} has no {}", target.processor, key.name());
  }
  if (value != k_unknown) {
    return value;
  }
  throw Error(CAPS_NOT_KNOWN, why_not_known(key, target));
}

Error not_a_target(std::string_view name) {
  const std::string lowered = lower(name);
  if (lowered.ends_with("amdgcnspirv")) {
    return Error(CAPS_BAD_INPUT,
                 "{} is not a processor: it stands for portable SPIR-V, which HIP compiles for the "
                 "GPU on loading; name that GPU's target",
                 quote(name));
  }
  if (lowered == "gfx000") {
    return Error(CAPS_BAD_INPUT, "'gfx000' is not a GPU: it is what rocm_agent_enumerator and "
                                 "Tensile call the CPU; leave it out, or use `native`");
  }
  std::vector<std::string_view> names{"all", "native"};
  for (const Processor& processor : k_processors) {
    // A stepping written in decimal, as in gfx9010 for gfx90a, is the commonest slip.
    const auto version = processor_version(processor.name);
    if (version &&
        name == fmt::format("{}{}{}{}", k_prefix, (*version)[0], (*version)[1], (*version)[2])) {
      return Error(CAPS_BAD_INPUT, "{} is not a target; did you mean {}?", quote(name),
                   processor.name);
    }
    names.push_back(processor.name);
  }
  for (const Named& family : k_families) {
    names.push_back(family.name);
  }
  for (const Product& product : k_products) { // whole, and without "Instinct" or "Radeon"
    const std::string_view whole = product.name.view();
    names.insert(names.end(), {whole, whole.substr(whole.find(' ') + 1)});
  }
  return Error(CAPS_BAD_INPUT, "{} is not a target{}", quote(name), suggestion(name, names));
}

} // namespace libcaps
