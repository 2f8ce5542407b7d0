// The declared structs as JSON, for the wire and for stored formats.
#pragma once

#include "api.hpp"
#include "model/json_view.hpp"
#include "support/json.hpp"

namespace libcaps {

// With its errors and warnings among its members. The document keeps the result, so move that in.
template <typename T> JsonDocument result_to_json(Partial<T> result);

// For the records that are declared as stored.
template <typename T> JsonDocument to_json(T value);

// Members that it does not know are passed over,
// since a newer libcaps may have written them. Throws CAPS_BAD_INPUT, naming the place at fault.
template <typename T> T from_json(Json json);

// Each argument from the member of its name, where null counts as not given. Throws
// InvalidArgument for one that is missing, mistyped or not among `arguments`.
void read_arguments(Json given, const Arguments& arguments);

} // namespace libcaps
