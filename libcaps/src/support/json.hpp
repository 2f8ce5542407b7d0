// Only the names of the JSON types: a source file that builds values includes the library itself.
#pragma once

#include "support/error.hpp"

#include <nlohmann/json_fwd.hpp>

namespace libcaps {

using Json = nlohmann::json;

inline constexpr int k_deepest_json = 32;

// Throws CAPS_BAD_INPUT, naming `what`, if the text is not JSON or nests too deeply.
Json parse_json(std::string_view text, std::string_view what);

// Bytes that are not UTF-8 become U+FFFD. An indent of -1 gives one line.
std::string dump_json(const Json& value, int indent = -1);

// The member, or null if the value is no object or has none of that name.
const Json& member(const Json& value, std::string_view name);

} // namespace libcaps
