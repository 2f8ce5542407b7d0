// Reads targets as people and tools write them.
#include "catalogue/products.hpp"
#include "catalogue/target.hpp"
#include "support/lists.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr size_t k_longest_list = 65536;
constexpr size_t k_most_words_in_product = 8;
constexpr size_t npos = std::string_view::npos;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// "9.0.10", "[9, 0, 10]" or "(9, 0, 10)".
std::string processor_of_numbers(std::string_view text) {
  const bool bracketed = (text.starts_with('[') && text.ends_with(']')) ||
                         (text.starts_with('(') && text.ends_with(')'));
  const auto parts = bracketed ? split(text.substr(1, text.size() - 2), ", \t") : split(text, ".");
  const auto number = [&](size_t index) { return parse_number(parts[index]).value_or(UINT64_MAX); };
  return parts.size() == 3 ? processor_name(number(0), number(1), number(2)) : "";
}

// What follows "amdgpu" in a triple: 9.42 is gfx942, 9.4 gfx9-4-generic, and 12.50s gfx1250-strict.
std::string processor_of_subarch(std::string_view subarch) {
  const size_t dot = subarch.find('.');
  if (dot == npos) {
    return fmt::format("gfx{}-generic", subarch == "10" ? "10-1" : subarch);
  }
  const std::string_view major = subarch.substr(0, dot);
  const std::string_view rest = subarch.substr(dot + 1);
  if (rest.size() == 1) {
    return fmt::format("gfx{}-{}-generic", major, rest);
  }
  const bool is_strict = rest.size() == 3 && rest[2] == 's';
  return rest.size() == 2 || is_strict
             ? fmt::format("gfx{}{}{}", major, rest.substr(0, 2), is_strict ? "-strict" : "")
             : "";
}

// As clang has it: they are the same, or one is generic and the other among its members.
bool fits_subarch(std::string_view processor, std::string_view subarch) {
  const std::string implied = processor_of_subarch(subarch);
  const Processor* outer = find_processor(implied);
  const Processor* inner = find_processor(processor);
  if (implied == processor) {
    return true;
  }
  if (outer == nullptr || inner == nullptr) { // the members are not known, so compare the numbers
    const auto version = processor_version(processor);
    return implied.ends_with("-generic") && version &&
           parse_number(subarch.substr(0, subarch.find('.'))) ==
               static_cast<uint64_t>((*version)[0]);
  }
  return contains(outer->members, processor) || contains(inner->members, implied);
}

// A triple, with or without a bundle's kind before it and a processor after it. Empty if not one.
std::string processor_of_triple(std::string_view name) {
  std::string_view rest = name;
  if (is_one_of(rest.substr(0, rest.find('-') + 1), {"hip-", "hipv4-", "hcc-", "openmp-"})) {
    rest.remove_prefix(rest.find('-') + 1);
  }
  const std::string_view architecture = rest.substr(0, rest.find('-'));
  if (architecture != "amdgcn" && !architecture.starts_with("amdgpu")) {
    return "";
  }
  const std::string_view subarch = architecture.substr(std::string_view("amdgpu").size());
  rest.remove_prefix(architecture.size());
  if (const size_t at = rest.find("gfx"); at != npos) {
    const std::string_view processor = rest.substr(at);
    if (!subarch.empty() && is_processor_name(processor) && !fits_subarch(processor, subarch)) {
      throw Error(CAPS_BAD_INPUT, "{}: {} is not a processor of {}", quote(name), processor,
                  quote(architecture));
    }
    return std::string(processor);
  }
  if (!std::ranges::all_of(split(rest, "-"), [](std::string_view part) {
        return is_one_of(part, {"amd", "amdhsa", "amdpal", "mesa", "mesa3d", "unknown"});
      })) {
    return "";
  }
  if (subarch.empty() || is_one_of(subarch, {"6", "7", "8"})) {
    throw Error(CAPS_BAD_INPUT, "{} is not a target: the triple names no processor", quote(name));
  }
  return processor_of_subarch(subarch);
}

// The result still has to be checked, since this only reads the form.
std::string processor_named(std::string_view name, std::string_view typed) {
  if (name.starts_with("gfx")) {
    return std::string(name);
  }
  for (const auto read : {processor_of_numbers, processor_of_triple}) {
    if (std::string processor = read(name); !processor.empty()) {
      return processor;
    }
  }
  const auto processors = processors_of_product(name);
  if (processors.size() > 1) {
    throw Error(CAPS_BAD_INPUT, "{} may be {}; name the target, which `capsctl devices` shows",
                quote(typed), join(processors, " or "));
  }
  return processors.empty() ? "" : std::string(processors[0]);
}

void set_feature(Target& target, std::string_view feature, std::string_view typed) {
  const bool is_xnack = feature.starts_with("xnack");
  const std::string_view name = is_xnack ? "xnack" : "sramecc";
  if (!is_one_of(feature, {"xnack+", "xnack-", "sramecc+", "sramecc-"})) {
    throw Error(CAPS_BAD_INPUT, "{}: {} is not xnack+, xnack-, sramecc+ or sramecc-", quote(typed),
                quote(feature));
  }
  // Only a toolchain can say which features a processor outside the catalogue has.
  const Processor* entry = target.entry;
  if (entry != nullptr && !(is_xnack ? entry->has_xnack : entry->has_sramecc)) {
    throw Error(CAPS_BAD_INPUT, "{}: {} has no {}", quote(typed), target.processor, name);
  }
  std::optional<bool>& setting = is_xnack ? target.xnack : target.sramecc;
  const bool on = feature.ends_with('+');
  if (setting && *setting != on) {
    throw Error(CAPS_BAD_INPUT, "{} turns {} both on and off", quote(typed), name);
  }
  setting = on;
}

void set_features(Target& target, std::string_view features, std::string_view typed) {
  const std::string text = replace_all(features, "sram-ecc", "sramecc");
  if (text.starts_with('+')) { // code object version 3 wrote gfx906+xnack+sram-ecc
    for (const std::string_view name : split(text, "+")) {
      set_feature(target, fmt::format("{}+", name), typed);
    }
    return;
  }
  for (std::string_view rest = text; !rest.empty();) {
    // A separator, which file names write as "-", then a name and its sign.
    const size_t sign = rest.find_first_of("+-:", 1);
    const size_t end = sign == npos || rest[sign] == ':' ? sign : sign + 1;
    const bool separated = rest[0] == ':' || rest[0] == '-';
    set_feature(target, rest.substr(0, end).substr(separated ? 1 : 0), typed);
    rest.remove_prefix(std::min(end, rest.size()));
  }
}

size_t start_of_features(std::string_view lowered) {
  return std::min({lowered.find(':'), lowered.find("-xnack"), lowered.find("-sram"),
                   lowered.find("+xnack"), lowered.find("+sram"), lowered.size()});
}

// Separators inside brackets belong to a version.
std::vector<std::string_view> words_of_list(std::string_view text) {
  constexpr std::string_view separators = " \t\r\n,;";
  std::vector<std::string_view> words;
  size_t start = text.find_first_not_of(separators);
  while (start != npos) {
    const bool bracketed = text[start] == '[' || text[start] == '(';
    const size_t end =
        text.find_first_of(separators, bracketed ? text.find_first_of("])", start) : start);
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return words;
}

std::string_view text_of(std::span<const std::string_view> words) {
  return {words.front().begin(), words.back().end()};
}

// The first words, as far as only spaces lie between them.
std::span<const std::string_view> first_phrase(std::span<const std::string_view> words) {
  size_t count = 1;
  while (count < std::min(words.size(), k_most_words_in_product) &&
         text_of(words.first(count + 1)).find_first_of(",;\n") == npos &&
         !lower(words[count - 1]).starts_with("gfx") && !lower(words[count]).starts_with("gfx")) {
    ++count;
  }
  return words.first(count);
}

// The longest name wins, so that "RX 6800 XT" is not "RX 6800" and a stray word.
size_t words_in_first_item(std::span<const std::string_view> phrase) {
  size_t count = phrase.size();
  for (; count > 1; --count) {
    const std::string lowered = lower(text_of(phrase.first(count)));
    if (!processors_of_product(lowered.substr(0, start_of_features(lowered))).empty() &&
        lowered.find(' ', start_of_features(lowered)) == npos) {
      break;
    }
  }
  return count;
}

TargetItem parse_item(std::string_view text) {
  const std::string lowered = lower(text);
  if (lowered == "all" || lowered == "native") {
    return lowered == "all" ? TargetWord::all : TargetWord::native;
  }
  for (const Named& family : k_families) {
    if (family.name.size() == lowered.size() && lower(family.name) == lowered) {
      return Family{family.name, transformed(split(family.text, " "), parse_target)};
    }
  }
  return parse_target(text);
}

} // namespace

Target parse_target(std::string_view text) {
  if (const Processor* entry = find_processor(text)) {
    return {std::string(text), {}, {}, entry};
  }
  const std::string lowered = lower(trim(text));
  const std::string name = lowered.substr(0, start_of_features(lowered));
  Target target;
  target.processor = processor_named(name, text);
  target.entry = find_processor(target.processor);
  if (target.entry == nullptr && !is_processor_name(target.processor)) {
    throw not_a_target(target.processor.empty() ? trim(text) : target.processor);
  }
  set_features(target, lowered.substr(name.size()), text);
  return target;
}

std::vector<TargetItem> parse_target_list(std::string_view text) {
  if (text.size() > k_longest_list) {
    throw Error(CAPS_BAD_INPUT, "a list of targets may have {} bytes at most", k_longest_list);
  }
  const auto words = words_of_list(text);
  std::vector<TargetItem> items;
  for (std::span rest(words); !rest.empty();) {
    const auto phrase = first_phrase(rest);
    const size_t count = words_in_first_item(phrase);
    try {
      items.push_back(parse_item(text_of(rest.first(count))));
    } catch (const Error&) {
      // The first word of an unknown product, such as "Radeon", would not say what is wrong.
      const bool starts_product =
          count == 1 && phrase.size() > 1 &&
          is_one_of(lower(rest[0]), {"amd", "radeon", "instinct", "rx", "pro", "hd"});
      if (starts_product) {
        throw not_a_target(text_of(phrase));
      }
      throw;
    }
    rest = rest.subspan(count);
  }
  if (items.empty()) {
    throw Error(CAPS_BAD_INPUT, "no target was named");
  }
  return items;
}

bool looks_like_target(std::string_view text) {
  const std::string lowered = lower(trim(text));
  if (contains(lowered, "/")) {
    return false;
  }
  try {
    // 19.1.7 has the shape of a processor's version, but is likelier a toolchain's.
    const TargetItem first = parse_target_list(text).front();
    const Target* target = std::get_if<Target>(&first);
    return target == nullptr || target->entry != nullptr || !is_digit(lowered[0]);
  } catch (const Error&) {
    // It is still meant as one, and the error of parsing it is the one to show.
    return (lowered.starts_with("gfx") && !contains(lowered, ".")) ||
           lowered.ends_with("amdgcnspirv") || !processors_of_product(lowered).empty();
  }
}

} // namespace libcaps
