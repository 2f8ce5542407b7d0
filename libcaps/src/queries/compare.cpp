#include "queries/compare.hpp"

#include "catalogue/builtins.hpp"
#include "catalogue/known_errors.hpp"
#include "catalogue/mnemonics.hpp"

#include <algorithm>
#include <set>

namespace libcaps {
namespace {

constexpr std::string_view k_bare_prefix = "bare.";

// One side's instructions or builtins, sorted.
struct NameList {
  Strings names;
  bool is_complete; // false if it was made through a wrapper
  const Target& target;
};

// One target in one set of answers.
struct Side {
  const api::SnapshotEntry& entry;
  Target target;
  ByName<Value> values = recorded_values(entry);

  [[nodiscard]] int64_t revision() const { return entry.catalogue.value_or(1); }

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
  [[nodiscard]] NameList instructions() const {
    Strings mnemonics = entry.isa.value_or(Strings());
    std::erase_if(mnemonics, [this](const std::string& mnemonic) {
      return is_known_false_instruction(target, mnemonic);
    });
    return {std::move(mnemonics), entry.isa_complete.value_or(true), target};
  }

  [[nodiscard]] NameList builtins() const {
    return {entry.builtins.value_or(Strings()), entry.builtins_complete.value_or(true), target};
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

// An incomplete list speaks only for the names that libcaps lists.
void compare_names(const std::string& label, const char* what, bool (*is_listed)(std::string_view),
                   const NameList& before, const NameList& after,
                   std::vector<api::InstructionChanges>& changes, Errors& errors) {
  const auto only_in = [&](const NameList& list, const NameList& other) {
    Strings names;
    std::ranges::set_difference(list.names, other.names, std::back_inserter(names));
    if (!other.is_complete && std::erase_if(names, std::not_fn(is_listed)) > 0) {
      add_error(errors, Error(CAPS_NOT_KNOWN,
                              "the newest {} of {} cannot be compared, since one side is a "
                              "wrapper that does not show them",
                              what, list.target.name()));
    }
    return names;
  };
  api::InstructionChanges found{label, only_in(after, before), only_in(before, after)};
  if (!found.added.empty() || !found.gone.empty()) {
    changes.push_back(std::move(found));
  }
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
    compare_names(label, "instructions", is_listed_mnemonic, before.instructions(),
                  after.instructions(), result.value.instructions, result.errors);
  }
  if (before.entry.builtins && after.entry.builtins) {
    compare_names(label, "builtins", is_listed_builtin, before.builtins(), after.builtins(),
                  result.value.builtins, result.errors);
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
  Partial<api::Differences> result;
  for (const std::string& name : sorted_targets({either.begin(), either.end()})) {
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
