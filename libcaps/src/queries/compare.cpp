#include "queries/compare.hpp"

#include "catalogue/builtins.hpp"
#include "catalogue/known_errors.hpp"
#include "catalogue/mnemonics.hpp"

#include <algorithm>
#include <set>

namespace libcaps {
namespace {

constexpr std::string_view k_bare_prefix = "bare.";

// One target in one set of answers.
struct Side {
  const api::SnapshotEntry& entry;
  Target target;
  ByName<Value> values = recorded_values(entry);

  [[nodiscard]] int64_t revision() const { return entry.catalogue.value_or(1); }
  [[nodiscard]] bool has_whole_isa() const { return entry.isa_complete.value_or(true); }

  // Whether the libcaps that made this side had the key for this target in its catalogue.
  [[nodiscard]] bool could_record(std::string_view name) const {
    const bool bare = name.starts_with(k_bare_prefix);
    const Key* key = find_key(name.substr(bare ? k_bare_prefix.size() : 0));
    const bool has_target = target.entry != nullptr && target.entry->since <= revision();
    // A target that it lacked got only the probed keys, and was taken to have wave64.
    const bool was_probed = !bare && value_of(name) != k_absent && target.has_wave(64);
    return key != nullptr && key->since <= revision() && (has_target || was_probed);
  }

  // A bare key that is not recorded has its section's value. Any other is taken to be absent.
  [[nodiscard]] Value value_of(std::string_view name) const {
    if (const auto found = values.find(name); found != values.end()) {
      return found->second;
    }
    const Key* key =
        name.starts_with(k_bare_prefix) ? find_key(name.substr(k_bare_prefix.size())) : nullptr;
    return key != nullptr ? value_of(qualified_name(section_key(*key))) : k_absent;
  }

  // Older snapshots list the instructions that an assembler takes in error.
  [[nodiscard]] Strings instructions() const {
    Strings mnemonics = entry.isa.value_or(Strings());
    std::erase_if(mnemonics, [this](const std::string& mnemonic) {
      return is_known_false_instruction(target, mnemonic);
    });
    return mnemonics;
  }
};

std::set<std::string> names_in_either(const auto& a, const auto& b) {
  std::set<std::string> names;
  for (const auto* side : {&a, &b}) {
    for (const auto& [name, value] : *side) {
      names.insert(name);
    }
  }
  return names;
}

void compare_keys(const std::string& label, const Side& before, const Side& after,
                  std::vector<api::KeyChange>& changes) {
  const Side& older = before.revision() < after.revision() ? before : after;
  const auto shown = [](Value value) {
    return is_known(value) ? std::optional(value) : std::nullopt;
  };
  for (const std::string& name : names_in_either(before.values, after.values)) {
    const Value from = before.value_of(name);
    const Value to = after.value_of(name);
    if (shown(from) == shown(to) ||
        (before.revision() != after.revision() && !older.could_record(name))) {
      continue;
    }
    const size_t prefix = name.starts_with(k_bare_prefix) ? k_bare_prefix.size() : 0;
    changes.push_back({label, name.substr(prefix), shown(from), shown(to)});
    if (from == k_unknown || to == k_unknown) {
      changes.back().not_known = true;
    }
  }
}

// A list that was made through a wrapper speaks only for the names that libcaps lists.
Strings instructions_only_in(const Side& side, const Side& other, Errors& errors) {
  Strings names;
  std::ranges::set_difference(side.instructions(), other.instructions(), std::back_inserter(names));
  if (!other.has_whole_isa() && std::erase_if(names, std::not_fn(is_listed_mnemonic)) > 0) {
    add_error(errors, Error(CAPS_NOT_KNOWN,
                            "the newest instructions of {} cannot be compared, since one side is a "
                            "wrapper that does not show them",
                            side.target.name()));
  }
  return names;
}

Strings builtins_only_in(const Side& side, const Side& other, Errors& errors) {
  Strings names;
  std::ranges::set_difference(items_of(side.entry.builtins), items_of(other.entry.builtins),
                              std::back_inserter(names));
  if (other.entry.builtins_complete == false &&
      std::erase_if(names, std::not_fn(is_listed_builtin)) > 0) {
    add_error(errors, Error(CAPS_NOT_KNOWN,
                            "the newest builtins of {} cannot be compared, since one side is a "
                            "wrapper that does not show them",
                            side.target.name()));
  }
  return names;
}

// A new version is no drift by itself, so the macros that only state it are passed over.
void compare_macros(const std::string& label, const Macros& before, const Macros& after,
                    std::vector<api::MacroChange>& changes) {
  constexpr auto k_versions =
      std::to_array<std::string_view>({"__VERSION__", "__clang_version__", "__clang_major__",
                                       "__clang_minor__", "__clang_patchlevel__"});
  for (const std::string& name : names_in_either(before, after)) {
    const auto value_in = [&name](const Macros& macros) {
      return macros.contains(name) ? std::optional(macros.at(name)) : std::nullopt;
    };
    if (value_in(before) != value_in(after) && std::ranges::count(k_versions, name) == 0) {
      changes.push_back({label, name, value_in(before), value_in(after)});
    }
  }
}

void compare_sides(const std::string& label, const Side& before, const Side& after,
                   Partial<api::Differences>& result) {
  compare_keys(label, before, after, result.value.changes);
  if (before.entry.isa && after.entry.isa) {
    api::InstructionChanges changes{label, instructions_only_in(after, before, result.errors),
                                    instructions_only_in(before, after, result.errors)};
    if (!changes.added.empty() || !changes.gone.empty()) {
      result.value.instructions.push_back(std::move(changes));
    }
  }
  if (before.entry.builtins && after.entry.builtins) {
    api::InstructionChanges changes{label, builtins_only_in(after, before, result.errors),
                                    builtins_only_in(before, after, result.errors)};
    if (!changes.added.empty() || !changes.gone.empty()) {
      result.value.builtins.push_back(std::move(changes));
    }
  }
  if (before.entry.macros && after.entry.macros) {
    compare_macros(label, *before.entry.macros, *after.entry.macros, result.value.macros);
  }
}

// Under an older catalogue, `all` left out the processors that only the toolchain knew.
bool predates(const Snapshot& lacking, const Snapshot& having, const Target& target) {
  const bool is_newer = target.entry == nullptr || target.entry->since > 1;
  return is_newer && major_of(lacking.toolchain.version) == major_of(having.toolchain.version) &&
         std::ranges::any_of(lacking.targets,
                             [](const auto& item) { return !item.second.catalogue; });
}

Partial<api::Differences> with_verdict(Partial<api::Differences> result) {
  result.value.same = result.value == api::Differences() && result.errors.empty();
  return result;
}

} // namespace

Partial<api::Differences> compare(const Snapshot& before, const Snapshot& after) {
  const std::set<std::string> either = names_in_either(before.targets, after.targets);
  Strings names(either.begin(), either.end());
  std::ranges::sort(names, precedes);
  Partial<api::Differences> result;
  for (const std::string& name : names) {
    const Target target = parse_target(name);
    const auto from = before.targets.find(name);
    const auto to = after.targets.find(name);
    if (from == before.targets.end()) {
      if (!predates(before, after, target)) {
        result.value.targets_added.push_back(name);
      }
    } else if (to == after.targets.end()) {
      if (!predates(after, before, target)) {
        result.value.targets_gone.push_back(name);
      }
    } else if (from->second != to->second) {
      compare_sides(name, {from->second, target}, {to->second, target}, result);
    }
  }
  return with_verdict(std::move(result));
}

Partial<api::Differences> compare(const Snapshot& snapshot, const Target& a, const Target& b) {
  Partial<api::Differences> result;
  compare_sides(fmt::format("{} -> {}", a.name(), b.name()), {snapshot.targets.at(a.name()), a},
                {snapshot.targets.at(b.name()), b}, result);
  return with_verdict(std::move(result));
}

} // namespace libcaps
