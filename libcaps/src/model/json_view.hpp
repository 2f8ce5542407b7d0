// A struct seen as JSON, with none of its texts copied. A JSON library's own tree would copy every
// name and text, which takes longer than making a cached answer does.
#pragma once

#include "support/error.hpp"

#include <memory>

namespace libcaps {

struct JsonView {
  const char* name = nullptr; // if it is a member of an object
  caps_type type = CAPS_NULL;
  std::variant<int64_t, double, const std::string*> value; // a boolean is 1 or 0
  std::vector<JsonView> items; // an object's are in the order of their names

  // Null if it is no object, or has no such member.
  [[nodiscard]] const JsonView* member(std::string_view wanted) const;
};

// A view that keeps alive what it shows.
struct JsonDocument : JsonView {
  std::shared_ptr<const void> owner;
};

// Bytes that are not UTF-8 become U+FFFD. An indent of -1 gives one line.
std::string dump_json(const JsonView& view, int indent = -1);

} // namespace libcaps
