// The declared structs as JSON, for the wire and for stored formats.
#pragma once

#include "api.hpp"
#include "support/json.hpp"

namespace libcaps {

// With its errors and warnings among its members. It takes the texts over, so move a result in.
template <typename T> Json result_to_json(Partial<T> result);

// For the records that are declared as stored.
template <typename T> Json to_json(T value);

// Members that it does not know are passed over,
// since a newer libcaps may have written them. Throws CAPS_BAD_INPUT, naming the place at fault.
template <typename T> T from_json(Json json);

// Each argument from the member of its name, where null counts as not given. Throws
// InvalidArgument for one that is missing, mistyped or not among `arguments`.
void read_arguments(Json given, const Arguments& arguments);

} // namespace libcaps
