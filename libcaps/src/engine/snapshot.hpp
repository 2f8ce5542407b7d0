// A toolchain's answers as a JSON file; schemas/snapshot.schema.json gives the format.
#pragma once

#include "engine/provider.hpp"
#include "support/json.hpp"

#include <memory>

namespace libcaps {

// {"asmCaps": {...}, "archCaps": {...}, ...}, without the keys that have no value.
Json sections_of(const Values& values);

// Throws if any target has no answer: a partial baseline would pass for a whole one.
Json make_snapshot(Provider& provider, std::span<const Target> targets, bool with_isa);

// Checked, with its targets under their canonical names. Throws CAPS_BAD_INPUT.
Json read_snapshot(const std::string& path);

std::string snapshot_text(const Json& snapshot);

std::shared_ptr<Provider> open_snapshot(const std::string& path);

} // namespace libcaps
