#include "model/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

enum class Presence { always, omitted };

#include "json_members.inc"

template <typename T> constexpr bool k_is_optional = requires(T value) { value.has_value(); };
template <typename T> constexpr bool k_is_map = requires { typename T::mapped_type; };
template <typename T> constexpr bool k_is_list = requires(T list) { list.emplace_back(); };
template <typename T>
constexpr bool k_is_plain = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;

// Leaves `value` without its texts.
template <typename T> Json take_json(T& value) {
  if constexpr (k_is_plain<T>) {
    return std::move(value);
  } else if constexpr (std::is_same_v<T, std::monostate>) {
    return nullptr;
  } else if constexpr (std::is_same_v<T, Scalar>) {
    return std::visit([](auto& held) { return take_json(held); }, value);
  } else if constexpr (k_is_optional<T>) {
    return value ? take_json(*value) : Json();
  } else if constexpr (k_is_list<T>) {
    Json::array_t items;
    items.reserve(value.size());
    for (auto& item : value) {
      items.push_back(take_json(item));
    }
    return items;
  } else if constexpr (k_is_map<T>) {
    Json::object_t members;
    while (!value.empty()) {
      auto member = value.extract(value.begin());
      members.emplace_hint(members.end(), std::move(member.key()), take_json(member.mapped()));
    }
    return members;
  } else {
    Json::object_t members;
    for_each_member(value, [&members](const char* name, auto& field, Presence presence) {
      if constexpr (k_is_optional<std::remove_reference_t<decltype(field)>>) {
        if (presence == Presence::omitted && !field) {
          return;
        }
      }
      members.emplace_hint(members.end(), name, take_json(field));
    });
    return members;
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
    for_each_member(value, [&]<typename Field>(std::string_view name, Field& field, Presence) {
      if (const auto found = json.find(name); found != json.end()) {
        read_json(*found, field, {&path, name});
      } else if (!k_is_optional<Field>) {
        throw Error(CAPS_BAD_INPUT, "{} is missing", JsonPath{&path, name}.text());
      }
    });
  }
}

void add_shortfalls(Json& json, const Errors& errors, const Strings& warnings) {
  for (const Error& error : errors) {
    api::Failure failure{status_name(error.status()), error.what()};
    json["errors"].push_back(take_json(failure));
  }
  if (!warnings.empty()) {
    json["warnings"] = warnings;
  }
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

template <typename T> Json result_to_json(Partial<T> result) {
  Json json = take_json(result.value);
  if constexpr (!std::is_same_v<T, api::SnapshotResult>) { // that is the content of a file
    add_shortfalls(json, result.errors, result.warnings);
  }
  return json;
}

template <typename T> Json to_json(T value) { return take_json(value); }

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
