#include "catalogue/target.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr size_t k_longest_list = 65536;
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

// "9.0.10", "[9, 0, 10]" or "(9, 0, 10)".
std::string processor_of_numbers(std::string_view text) {
  const bool bracketed = (text.starts_with('[') && text.ends_with(']')) ||
                         (text.starts_with('(') && text.ends_with(')'));
  const auto parts = bracketed ? split(text.substr(1, text.size() - 2), ", \t") : split(text, ".");
  std::vector<uint64_t> numbers;
  numbers.reserve(parts.size());
  for (const std::string_view part : parts) {
    numbers.push_back(parse_number(part).value_or(UINT64_MAX));
  }
  return numbers.size() == 3 ? processor_name(numbers[0], numbers[1], numbers[2]) : "";
}

void set_feature(Target& target, std::string_view feature, std::string_view typed) {
  const bool is_xnack = feature.starts_with("xnack");
  const std::string_view name = is_xnack ? "xnack" : "sramecc";
  if (feature != fmt::format("{}+", name) && feature != fmt::format("{}-", name)) {
    throw Error(CAPS_BAD_INPUT, "{}: {} is not xnack+, xnack-, sramecc+ or sramecc-", quote(typed),
                quote(feature));
  }
  // Only a toolchain can say which features a processor outside the catalogue has.
  if (target.entry != nullptr &&
      !(is_xnack ? target.entry->has_xnack : target.entry->has_sramecc)) {
    throw Error(CAPS_BAD_INPUT, "{}: {} has no {}", quote(typed), target.processor, name);
  }
  std::optional<bool>& setting = is_xnack ? target.xnack : target.sramecc;
  const bool on = feature.ends_with('+');
  if (setting && *setting != on) {
    throw Error(CAPS_BAD_INPUT, "{} turns {} both on and off", quote(typed), name);
  }
  setting = on;
}

// Separators inside brackets belong to a version.
std::vector<std::string_view> list_items(std::string_view text) {
  constexpr std::string_view separators = " \t\r\n,;";
  std::vector<std::string_view> items;
  size_t start = text.find_first_not_of(separators);
  while (start != std::string_view::npos) {
    const bool bracketed = text[start] == '[' || text[start] == '(';
    const size_t end =
        text.find_first_of(separators, bracketed ? text.find_first_of("])", start) : start);
    items.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return items;
}

const Named* find_family(std::string_view lowered) {
  const auto found = std::ranges::find_if(
      k_families, [&](const Named& family) { return lower(family.name) == lowered; });
  return found == k_families.end() ? nullptr : &*found;
}

std::string reason_for_unknown(const Key& key, const Target& target) {
  constexpr const char* not_stored = "the snapshot does not hold it";
  if (key.rule == Rule::device) {
    return fmt::format("it belongs to a device; use {}, or {}.{} for rocisa's value",
                       key.ask.view(), section_key(key).section, key.name);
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
    return is_bare(key) ? "the assembler takes no spelling that would settle it (`capsctl explain` "
                          "shows them), or the snapshot does not hold it"
                        : not_stored;
  }
  const std::string_view nor_toolchain =
      key.section == "hardware" ? ", and it was not derived from the toolchain" : "";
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
  return key.section == "hardware" || is_bare(key)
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

Target parse_target(std::string_view text) {
  if (const Processor* entry = find_processor(text)) {
    return {std::string(text), {}, {}, entry};
  }
  const std::string lowered = lower(trim(text));
  std::string_view rest = lowered;
  if (rest.starts_with("amdgcn-")) {
    rest.remove_prefix(std::min(rest.size(), rest.find(k_prefix)));
  }
  const size_t features_at = std::min({rest.find(':'), rest.find("-xnack"), rest.find("-sramecc")});
  const std::string_view name = rest.substr(0, features_at);

  Target target;
  target.processor = name.starts_with(k_prefix) ? std::string(name) : processor_of_numbers(name);
  target.entry = find_processor(target.processor);
  if (target.entry == nullptr && generation(target.processor) == 0) {
    throw not_a_target(name.empty() ? text : name);
  }
  rest.remove_prefix(name.size());
  while (!rest.empty()) {
    // A separator, which file names write as "-", then a name and its sign.
    const size_t sign = rest.find_first_of("+-:", 1);
    const size_t end = sign == std::string_view::npos || rest[sign] == ':' ? sign : sign + 1;
    const bool separated = rest[0] == ':' || rest[0] == '-';
    set_feature(target, rest.substr(0, end).substr(separated ? 1 : 0), text);
    rest.remove_prefix(std::min(end, rest.size()));
  }
  return target;
}

std::vector<TargetItem> parse_target_list(std::string_view text) {
  if (text.size() > k_longest_list) {
    throw Error(CAPS_BAD_INPUT, "a list of targets may have {} bytes at most", k_longest_list);
  }
  std::vector<TargetItem> items;
  for (const std::string_view item : list_items(text)) {
    const std::string lowered = lower(item);
    if (lowered == "all" || lowered == "native") {
      items.emplace_back(lowered == "all" ? TargetWord::all : TargetWord::native);
    } else if (const Named* family = contains(item, "-") ? find_family(lowered) : nullptr) {
      Family found{family->name, {}};
      for (const std::string_view member : split(family->text, " ")) {
        found.members.push_back(parse_target(member));
      }
      items.emplace_back(std::move(found));
    } else {
      items.emplace_back(parse_target(item));
    }
  }
  if (items.empty()) {
    throw Error(CAPS_BAD_INPUT, "no target was named");
  }
  return items;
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

std::string why_not_known(const Key& key, const Target& target) {
  return fmt::format("{} is not known for {}: {}", key.name, target.processor,
                     reason_for_unknown(key, target));
}

Value known_value(const Key& key, const Target& target, Value value) {
  if (value == k_absent) {
    throw Error(CAPS_ABSENT, "{} has no {}", target.processor, key.name);
  }
  if (value != k_unknown) {
    return value;
  }
  throw Error(CAPS_NOT_KNOWN, why_not_known(key, target));
}

Error not_a_target(std::string_view name) {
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
  return Error(CAPS_BAD_INPUT, "{} is not a target{}", quote(name), suggestion(name, names));
}

} // namespace libcaps
