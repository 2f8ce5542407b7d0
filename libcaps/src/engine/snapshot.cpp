#include "engine/snapshot.hpp"

#include "model/json.hpp"
#include "support/file.hpp"
#include "support/lists.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

constexpr std::string_view k_snapshot_format = "libcaps-snapshot";
constexpr int k_snapshot_version = 1;

void for_each_section(auto& capabilities, auto visit) {
  visit("asmCaps", capabilities.asm_caps);
  visit("archCaps", capabilities.arch_caps);
  visit("regCaps", capabilities.reg_caps);
  visit("asmBugs", capabilities.asm_bugs);
  visit("toolchainCaps", capabilities.toolchain_caps);
  visit("hardware", capabilities.hardware);
}

// The lists of an entry name a section's key without its section.
std::string listed_name(const Key& key) {
  return is_bare(key) ? qualified_name(key) : std::string(key.name());
}

api::SnapshotEntry entry_of(const Values& values) {
  api::SnapshotEntry entry{capabilities_of(values), k_catalogue_revision};
  ByName<Value>& bare = entry.bare.emplace();
  Strings& absent = entry.absent.emplace();
  Strings& not_known = entry.not_known.emplace();
  for (const Key& key : k_keys) {
    const Value value = values[index_of(key)];
    if (is_bare(key) && value == values[index_of(section_key(key))]) {
      continue;
    }
    if (!is_known(value)) {
      (value == k_absent ? absent : not_known).push_back(listed_name(key));
    } else if (is_bare(key)) {
      bare.emplace(key.name(), value);
    }
  }
  std::ranges::sort(absent);
  std::ranges::sort(not_known);
  return entry;
}

// The back ends of one LLVM give the same answers. Naming only LLVM's version lets their snapshots
// be the same byte for byte. A comgr that hides its LLVM is named by its own version.
std::string snapshot_version_of(const Description& toolchain) {
  if (toolchain.kind != "comgr") {
    return toolchain.version;
  }
  return toolchain.llvm_version.empty() ? "comgr " + toolchain.version : toolchain.llvm_version;
}

void add_builtins(Provider& provider, std::span<const Target> targets, Snapshot& snapshot) {
  const BuiltinNames all = provider.builtin_names();
  const BuiltinAnswers answers = provider.builtins(targets, 0, all.names, false);
  for (size_t index = 0; index < targets.size(); ++index) {
    api::SnapshotEntry& entry = snapshot.targets[targets[index].name()];
    Strings& names = entry.builtins.emplace();
    entry.builtins_complete = all.is_complete;
    for (size_t at = 0; at < all.names.size(); ++at) {
      if (answers.verdicts[index][at].value().exists()) {
        names.push_back(all.names[at]);
      }
    }
  }
}

} // namespace

std::string qualified_name(const Key& key) {
  return fmt::format("{}.{}", key.section(), key.name());
}

api::Capabilities capabilities_of(const Values& values) {
  // In the order of their names, each key goes at the end of its map with no search.
  static const auto* const sorted = [] {
    auto* by_section = new ByName<std::vector<const Key*>>;
    for (const Key& key : section_keys()) {
      auto& keys = (*by_section)[std::string(key.section())];
      keys.insert(std::ranges::upper_bound(keys, key.name(), {}, &Key::name), &key);
    }
    return by_section;
  }();
  api::Capabilities capabilities;
  for_each_section(capabilities, [&](const char* section, auto& keys) {
    for (const Key* key : sorted->at(section)) {
      if (const Value value = values[index_of(*key)]; is_known(value)) {
        keys.emplace_hint(keys.end(), key->name(), value);
      }
    }
  });
  return capabilities;
}

std::optional<Value> value_in(const api::Capabilities& capabilities, const Key& key) {
  std::optional<Value> value;
  for_each_section(capabilities, [&](std::string_view section, const auto& keys) {
    if (const auto found = section == key.section() ? keys.find(key.name()) : keys.end();
        found != keys.end()) {
      value = found->second;
    }
  });
  return value;
}

ByName<Value> recorded_values(const api::SnapshotEntry& entry) {
  ByName<Value> values;
  const auto add_section = [&values](std::string_view section, const auto& keys) {
    for (const auto& [name, value] : keys) {
      values.emplace(fmt::format("{}.{}", section, name), value);
    }
  };
  for_each_section(entry, add_section);
  add_section(k_bare_section, entry.bare.value_or(ByName<Value>()));
  for (const auto& [names, value] :
       {std::pair(items_of(entry.absent), k_absent), {items_of(entry.not_known), k_unknown}}) {
    for (const std::string& name : names) {
      const Key* key = contains(name, ".") ? nullptr : find_key(name);
      values.emplace(key != nullptr ? qualified_name(section_key(*key)) : name, value);
    }
  }
  return values;
}

Values values_in(const api::SnapshotEntry& entry, const Target& target) {
  Values values;
  for (const Key& key : k_keys) { // the bare rows come last
    const auto is_in = [&](const std::optional<Strings>& list) {
      return std::ranges::count(items_of(list), listed_name(key)) > 0;
    };
    if (!is_bare(key)) {
      const std::optional<Value> value = value_in(entry, key);
      values.push_back(!value && is_in(entry.absent) ? k_absent : value.value_or(k_unknown));
    } else if (!entry.bare || key.since > entry.catalogue.value_or(1) || is_in(entry.not_known)) {
      values.push_back(k_unknown);
    } else if (const auto own = entry.bare->find(key.name()); own != entry.bare->end()) {
      values.push_back(own->second);
    } else {
      values.push_back(is_in(entry.absent) ? k_absent : values[index_of(section_key(key))]);
    }
  }
  if (entry.catalogue.value_or(1) < k_catalogue_revision) {
    complete_bare_values(target.entry, values);
  }
  return values;
}

Snapshot make_snapshot(Provider& provider, std::span<const Target> targets, SnapshotParts parts) {
  Snapshot snapshot{{}, std::string(k_snapshot_format), k_snapshot_version};
  const auto values = provider.values(targets);
  const auto sets = parts.isa ? provider.instruction_sets_on_chip(targets)
                              : std::vector<Result<InstructionSet>>();
  for (size_t index = 0; index < targets.size(); ++index) {
    auto& entry = snapshot.targets[targets[index].name()] = entry_of(values[index].value());
    if (parts.isa) {
      entry.isa = sets[index].value().mnemonics;
      entry.isa_complete = sets[index].value().is_complete;
    }
  }
  snapshot.toolchain.version = snapshot_version_of(provider.description());
  if (parts.builtins) {
    add_builtins(provider, targets, snapshot);
  }
  if (parts.macros) {
    const auto macros = provider.macros(targets, 0);
    for (size_t index = 0; index < targets.size(); ++index) {
      snapshot.targets[targets[index].name()].macros = macros[index].value();
    }
  }
  if (parts.builtins || parts.macros) {
    snapshot.toolchain.compiler = provider.compiler().description().version;
  }
  return snapshot;
}

Snapshot read_snapshot(const std::string& path) {
  Json json = parse_json(read_input(path), quote(path));
  if (member(json, "format") != k_snapshot_format) {
    throw Error(CAPS_BAD_INPUT, "{} is not a libcaps snapshot; make one with `capsctl snapshot`",
                quote(path));
  }
  if (const Json& version = member(json, "version"); version != k_snapshot_version) {
    throw Error(CAPS_BAD_INPUT, "{} is a snapshot of version {}, and this libcaps reads {}",
                quote(path), quote(dump_json(version)), k_snapshot_version);
  }
  Snapshot snapshot;
  try {
    snapshot = from_json<Snapshot>(std::move(json));
  } catch (const Error& error) {
    throw Error(CAPS_BAD_INPUT, "{} is damaged: {}", quote(path), error.what());
  }
  if (snapshot.targets.empty()) {
    throw Error(CAPS_BAD_INPUT, "{} holds no targets", quote(path));
  }
  for (auto& [name, entry] : std::exchange(snapshot.targets, {})) {
    for (std::optional<Strings>* names : {&entry.isa, &entry.builtins}) {
      if (*names) {
        std::ranges::sort(**names);
      }
    }
    if (!snapshot.targets.emplace(parse_target(name).name(), std::move(entry)).second) {
      throw Error(CAPS_BAD_INPUT, "{} holds {} twice", quote(path), quote(name));
    }
  }
  return snapshot;
}

std::vector<Target> targets_in(const Snapshot& snapshot) {
  return transformed(snapshot.targets, [](const auto& item) { return parse_target(item.first); });
}

std::string snapshot_text(Snapshot snapshot) {
  return dump_json(to_json(std::move(snapshot)), 2) + "\n";
}

} // namespace libcaps
