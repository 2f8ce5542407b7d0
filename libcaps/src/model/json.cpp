#include "model/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

// One that was `added` is always written, but an older libcaps did not write it.
enum class Presence { always, omitted, added };

#include "json_members.inc"

template <typename T> constexpr bool k_is_optional = requires(T value) { value.has_value(); };
template <typename T> constexpr bool k_is_map = requires { typename T::mapped_type; };
template <typename T> constexpr bool k_is_list = requires(T list) { list.emplace_back(); };
template <typename T>
constexpr bool k_is_plain = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;

template <typename T> void fill_view(T& value, JsonView& view) {
  if constexpr (std::is_same_v<T, std::string>) {
    view.type = CAPS_STRING;
    view.value = &value;
  } else if constexpr (std::is_arithmetic_v<T>) {
    view.type = std::is_same_v<T, bool> ? CAPS_BOOLEAN : CAPS_NUMBER;
    view.value = std::conditional_t<std::is_integral_v<T>, int64_t, double>(value);
  } else if constexpr (std::is_same_v<T, Scalar>) {
    std::visit([&view](auto& held) { fill_view(held, view); }, value);
  } else if constexpr (k_is_optional<T>) {
    if (value) {
      fill_view(*value, view);
    }
  } else if constexpr (k_is_list<T>) {
    view.type = CAPS_ARRAY;
    view.items.reserve(value.size());
    for (auto& item : value) {
      fill_view(item, view.items.emplace_back());
    }
  } else if constexpr (k_is_map<T>) {
    view.type = CAPS_OBJECT;
    view.items.reserve(value.size());
    for (auto& [name, item] : value) {
      fill_view(item, view.items.emplace_back(JsonView{name.c_str()}));
    }
  } else if constexpr (!std::is_same_v<T, std::monostate>) {
    view.type = CAPS_OBJECT;
    size_t count = 0;
    for_each_member(value, [&count](const char*, auto&, Presence) { ++count; });
    view.items.reserve(view.items.size() + count);
    for_each_member(value,
                    [&view]<typename Field>(const char* name, Field& field, Presence presence) {
                      if constexpr (k_is_optional<Field>) {
                        if (presence == Presence::omitted && !field) {
                          return;
                        }
                      }
                      fill_view(field, view.items.emplace_back(JsonView{name}));
                    });
  }
}

// The way from the top of a document to a value, kept on the stack until an error needs it.
struct JsonPath {
  const JsonPath* parent = nullptr;
  std::string_view name;

  [[nodiscard]] std::string text() const {
    const std::string above = parent != nullptr ? parent->text() : "";
    return above + (above.empty() ? "" : ".") + printable(name.substr(0, 100));
  }

  void require(bool holds, const Json& json, std::string_view expected) const {
    if (!holds) {
      throw Error(CAPS_BAD_INPUT, "{} is {}, not {}", parent != nullptr ? text() : "it",
                  quote(dump_json(json)), expected);
    }
  }
};

// An editor may turn true into 1, so flags and numbers stand for each other.
template <typename T> T read_plain(Json& json, const JsonPath& path) {
  if constexpr (std::is_same_v<T, std::string>) {
    path.require(json.is_string(), json, "a string");
    return std::move(json.get_ref<std::string&>());
  } else if constexpr (std::is_same_v<T, bool>) {
    path.require(json.is_boolean() || json == 0 || json == 1, json, "true or false");
    return json == true || json == 1;
  } else if constexpr (std::is_same_v<T, uint32_t>) {
    path.require(json.is_number_integer() && json.get<uint64_t>() <= INT32_MAX, json,
                 "a whole number from 0 to 2147483647");
  } else if constexpr (std::is_same_v<T, int64_t>) {
    if (json.is_boolean()) {
      return json == true ? 1 : 0;
    }
    path.require(json.is_number_integer() && std::abs(json.get<double>()) < 0x1p62, json,
                 "a whole number");
  } else {
    path.require(json.is_number(), json, "a number");
  }
  return json.get<T>();
}

template <typename T> void read_json(Json& json, T& value, const JsonPath& path) {
  if constexpr (k_is_plain<T>) {
    value = read_plain<T>(json, path);
  } else if constexpr (std::is_same_v<T, Scalar>) {
    if (!json.is_null()) {
      value = json.is_string() ? Scalar(read_plain<std::string>(json, path))
                               : read_plain<int64_t>(json, path);
    }
  } else if constexpr (k_is_optional<T>) {
    if (!json.is_null()) {
      read_json(json, value.emplace(), path);
    }
  } else if constexpr (k_is_list<T>) {
    path.require(json.is_array(), json, "a list");
    value.reserve(json.size());
    for (Json& item : json) {
      read_json(item, value.emplace_back(), {&path, "item"});
    }
  } else if constexpr (k_is_map<T>) {
    path.require(json.is_object(), json, "an object");
    for (auto& [name, item] : json.get_ref<Json::object_t&>()) {
      read_json(item, value.try_emplace(value.end(), name)->second, {&path, name});
    }
  } else {
    path.require(json.is_object(), json, "an object");
    for_each_member(value,
                    [&]<typename Field>(std::string_view name, Field& field, Presence presence) {
                      if (const auto found = json.find(name); found != json.end()) {
                        read_json(*found, field, {&path, name});
                      } else if (!k_is_optional<Field> && presence != Presence::added) {
                        throw Error(CAPS_BAD_INPUT, "{} is missing", JsonPath{&path, name}.text());
                      }
                    });
  }
}

api::Shortfalls shortfalls_of(const Errors& errors, const Strings& warnings) {
  api::Shortfalls shortfalls;
  for (const Error& error : errors) {
    auto& listed = shortfalls.errors ? *shortfalls.errors : shortfalls.errors.emplace();
    listed.push_back({status_name(error.status()), error.what()});
  }
  if (!warnings.empty()) {
    shortfalls.warnings = warnings;
  }
  return shortfalls;
}

void read_argument(Json& json, const Argument& argument) {
  if (argument.is_list() && json.is_string()) {
    json = Json::array({std::move(json)});
  }
  try {
    std::visit([&json](auto* field) { read_json(json, *field, {}); }, argument.field);
  } catch (const Error& error) {
    throw InvalidArgument(argument.name, fmt::format("is wrong: {}", error.what()));
  }
  argument.check_choice();
}

} // namespace

template <typename T> JsonDocument result_to_json(Partial<T> result) {
  const auto kept = std::make_shared<std::pair<T, api::Shortfalls>>(
      std::move(result.value), shortfalls_of(result.errors, result.warnings));
  JsonDocument document{{}, kept};
  fill_view(kept->first, document);
  if constexpr (!std::is_same_v<T, api::SnapshotResult>) { // that is the content of a file
    fill_view(kept->second, document);
    std::ranges::sort(document.items, {},
                      [](const JsonView& item) { return std::string_view(item.name); });
  }
  return document;
}

template <typename T> JsonDocument to_json(T value) {
  const auto kept = std::make_shared<T>(std::move(value));
  JsonDocument document{{}, kept};
  fill_view(*kept, document);
  return document;
}

template <typename T> T from_json(Json json) {
  T value;
  read_json(json, value, {});
  return value;
}

#include "json_instances.inc"

void read_arguments(Json given, const Arguments& arguments) {
  if (!given.is_object() && !given.is_null()) {
    throw InvalidArgument("parameters", "must be an object");
  }
  for (const auto& entry : given.items()) {
    if (std::ranges::count(arguments, entry.key(), &Argument::name) == 0) {
      std::vector<std::string_view> names;
      std::ranges::transform(arguments, std::back_inserter(names), &Argument::name);
      throw InvalidArgument(entry.key(), "is not taken here" + suggestion(entry.key(), names));
    }
  }
  for (const Argument& argument : arguments) {
    if (const auto found = given.find(argument.name); found != given.end() && !found->is_null()) {
      read_argument(*found, argument);
    } else if (argument.is_required) {
      throw InvalidArgument(argument.name, "is missing");
    }
  }
}

} // namespace libcaps
