#include "support/json.hpp"

#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

// The parser itself is iterative, but copying and printing a value are not.
bool nests_too_deeply(const Json& value, int depth) {
  return value.is_structured() &&
         (depth == k_deepest_json || std::any_of(value.begin(), value.end(), [&](const Json& item) {
            return nests_too_deeply(item, depth + 1);
          }));
}

} // namespace

Json parse_json(std::string_view text, std::string_view what) {
  try {
    Json value = Json::parse(text);
    if (nests_too_deeply(value, 0)) {
      throw Error(CAPS_BAD_INPUT, what, " nests deeper than ", k_deepest_json, " levels");
    }
    return value;
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    throw Error(CAPS_BAD_INPUT, what,
                " is not JSON:", printable(reason.substr(reason.find(']') + 1, 300)));
  }
}

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void add_error(Json& result, const Error& error) {
  constexpr size_t most = 100;
  Json entry{{"status", status_name(error.status())}, {"message", error.what()}};
  Json& errors = result["errors"];
  if (errors.size() < most && std::find(errors.begin(), errors.end(), entry) == errors.end()) {
    errors.push_back(std::move(entry));
  }
}

std::vector<Error> errors_in(const Json& result) {
  std::vector<Error> errors;
  for (const Json& entry : result.value("errors", Json::array())) {
    errors.emplace_back(status_named(entry.at("status").get<std::string>()),
                        entry.at("message").get<std::string>());
  }
  return errors;
}

} // namespace libcaps
