#include "support/json.hpp"

#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

// This is checked before parsing, because the parser would build millions of levels first.
bool nests_too_deeply(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < text.size() && depth >= 0 && depth <= k_deepest_json; ++at) {
    const char c = text[at];
    if (in_string) {
      in_string = c != '"';
      at += c == '\\' ? 1 : 0;
    } else {
      in_string = c == '"';
      depth += (c == '[' || c == '{' ? 1 : 0) - (c == ']' || c == '}' ? 1 : 0);
    }
  }
  return depth > k_deepest_json;
}

} // namespace

Json parse_json(std::string_view text, std::string_view what) {
  if (nests_too_deeply(text)) {
    throw Error(CAPS_BAD_INPUT, "{} nests deeper than {} levels", what, k_deepest_json);
  }
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    throw Error(CAPS_BAD_INPUT, "{} is not JSON:{}", what,
                printable(reason.substr(reason.find(']') + 1, 300)));
  }
}

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

const Json& member(const Json& value, std::string_view name) {
  static const auto* const none = new Json(); // the host's threads may outlive our destructors
  const auto found = value.find(name);
  return found == value.end() ? *none : *found;
}

} // namespace libcaps
