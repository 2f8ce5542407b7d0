// A toolchain's answers as a file; schemas/snapshot.schema.json gives the format.
#pragma once

#include "engine/provider.hpp"

namespace libcaps {

using Snapshot = api::SnapshotResult;

// "asmCaps.HasMFMA", or "bare.HasMFMA" for a bare row.
std::string qualified_name(const Key& key);

// The keys of each section that have a value.
api::Capabilities capabilities_of(const Values& values);

// The value of a section's key, if it has one.
std::optional<Value> value_in(const api::Capabilities& capabilities, const Key& key);

// Each key that an entry speaks of, as "section.key" or "bare.key", with k_absent or k_unknown
// where it has no value. A bare key is there only if it differs from its section's.
ByName<Value> recorded_values(const api::SnapshotEntry& entry);

// One value for each of k_keys, whichever revision of the catalogue made the entry.
Values values_in(const api::SnapshotEntry& entry, const Target& target);

// What a snapshot holds beside the keys.
struct SnapshotParts {
  bool isa = false;
  bool builtins = false;
  bool macros = false;
};

// Throws if any target has no answer: a partial baseline would pass for a whole one.
Snapshot make_snapshot(Provider& provider, std::span<const Target> targets, SnapshotParts parts);

// With its targets under their canonical names. Throws CAPS_BAD_INPUT.
Snapshot read_snapshot(const std::string& path);

std::vector<Target> targets_in(const Snapshot& snapshot);
std::string snapshot_text(Snapshot snapshot);

} // namespace libcaps
