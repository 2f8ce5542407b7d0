// The C API's operations, and the trees that they return. A caps_value is a Json.
#include "queries/operations.hpp"

#include "capi/guard.hpp"
#include "capi/handle.hpp"

#include <cstring>
#include <nlohmann/json.hpp>

using namespace libcaps;

namespace {

const Json& json_of(const caps_value* value) {
  static const Json none;
  return value != nullptr ? *reinterpret_cast<const Json*>(value) : none;
}

const caps_value* handle_of(const Json& json) { return reinterpret_cast<const caps_value*>(&json); }

Json text_or_none(const char* text) { return text != nullptr ? Json(text) : Json(); }

Json run_operation(caps_toolchain* toolchain, const char* name, const Json& arguments) {
  const Operation* operation = find_operation(required(name, "operation"));
  if (operation == nullptr) {
    throw Error(CAPS_BAD_INPUT, "{} is not an operation", quote(name));
  }
  if (toolchain != nullptr) {
    Context context = toolchain->context();
    return operation->run(context, arguments);
  }
  Toolchains toolchains(std::make_shared<Services>());
  Context context(toolchains, Reach::anything, "");
  return operation->run(context, arguments);
}

template <typename MakeArguments>
caps_status call(caps_toolchain* toolchain, const char* name, caps_value** result,
                 MakeArguments make_arguments) {
  return guarded([&] {
    *required(result, "result") = nullptr;
    auto answer = std::make_unique<Json>(run_operation(toolchain, name, make_arguments()));
    const std::optional<Error> worst = worst_error_in(*answer);
    *result = reinterpret_cast<caps_value*>(answer.release());
    if (worst) {
      throw Error(*worst);
    }
  });
}

// For the operations whose arguments are all texts.
caps_status call_with(caps_toolchain* toolchain, const char* name, caps_value** result,
                      std::initializer_list<std::pair<const char*, const char*>> texts) {
  return call(toolchain, name, result, [&] {
    Json arguments;
    for (const auto& [argument, text] : texts) {
      arguments[argument] = text_or_none(text);
    }
    return arguments;
  });
}

} // namespace

caps_status caps_call(caps_toolchain* toolchain, const char* operation, const char* arguments,
                      caps_value** result) {
  return call(toolchain, operation, result, [&] {
    return arguments != nullptr ? parse_json(arguments, "the text of the arguments") : Json();
  });
}

caps_status caps_assemble(caps_toolchain* toolchain, const char* targets,
                          const char* const* sources, size_t count, int wave, unsigned flags,
                          caps_value** result) {
  return call(toolchain, "Assemble", result, [&] {
    Json arguments{{"targets", text_or_none(targets)},
                   {"wave", wave},
                   {"encoding", (flags & CAPS_ENCODING) != 0},
                   {"verify", (flags & CAPS_VERIFY) != 0},
                   {"instructions", (flags & CAPS_INSTRUCTIONS) != 0}};
    Json& lines = arguments["lines"];
    for (const char* source : std::span(required(sources, "sources"), count)) {
      lines.push_back(required(source, "sources"));
    }
    return arguments;
  });
}

caps_status caps_show(caps_toolchain* toolchain, const char* targets, caps_value** result) {
  return call_with(toolchain, "Show", result, {{"targets", targets}});
}

caps_status caps_explain(caps_toolchain* toolchain, const char* target, const char* key,
                         caps_value** result) {
  return call_with(toolchain, "Explain", result, {{"target", target}, {"key", key}});
}

caps_status caps_targets(caps_toolchain* toolchain, const char* targets, const char* with,
                         caps_value** result) {
  return call_with(toolchain, "Targets", result, {{"targets", targets}, {"with", with}});
}

caps_status caps_has(caps_toolchain* toolchain, const char* targets, const char* mnemonics,
                     caps_value** result) {
  return call_with(toolchain, "Has", result, {{"targets", targets}, {"mnemonics", mnemonics}});
}

caps_status caps_matrix(caps_toolchain* toolchain, const char* targets, const char* dtype,
                        caps_value** result) {
  return call_with(toolchain, "Matrix", result, {{"targets", targets}, {"dtype", dtype}});
}

caps_status caps_spell(caps_toolchain* toolchain, const char* target, const char* from,
                       const char* source, caps_value** result) {
  return call_with(toolchain, "Spell", result,
                   {{"target", target}, {"from", from}, {"source", source}});
}

caps_status caps_devices(const char* sysroot, caps_value** result) {
  return call_with(nullptr, "Devices", result, {{"sysroot", sysroot}});
}

caps_type caps_value_type(const caps_value* value) {
  switch (json_of(value).type()) {
  case Json::value_t::null:
    return CAPS_NULL;
  case Json::value_t::boolean:
    return CAPS_BOOLEAN;
  case Json::value_t::string:
    return CAPS_STRING;
  case Json::value_t::array:
    return CAPS_ARRAY;
  case Json::value_t::object:
    return CAPS_OBJECT;
  default:
    return CAPS_NUMBER;
  }
}

size_t caps_value_size(const caps_value* value) {
  const Json& json = json_of(value);
  if (const auto* text = json.get_ptr<const std::string*>()) {
    return text->size();
  }
  return json.is_structured() ? json.size() : 0;
}

const caps_value* caps_value_member(const caps_value* value, const char* name) {
  const Json& json = json_of(value);
  const auto found = name != nullptr ? json.find(std::string_view(name)) : json.end();
  return found != json.end() ? handle_of(*found) : nullptr;
}

const caps_value* caps_value_item(const caps_value* value, size_t index) {
  const Json& json = json_of(value);
  if (!json.is_structured() || index >= json.size()) {
    return nullptr;
  }
  return handle_of(json.is_array() ? json[index]
                                   : *std::next(json.begin(), static_cast<ptrdiff_t>(index)));
}

const char* caps_value_name(const caps_value* value, size_t index) {
  const Json& json = json_of(value);
  return json.is_object() && index < json.size()
             ? std::next(json.begin(), static_cast<ptrdiff_t>(index)).key().c_str()
             : nullptr;
}

const char* caps_value_string(const caps_value* value) {
  const auto* text = json_of(value).get_ptr<const std::string*>();
  return text != nullptr ? text->c_str() : nullptr;
}

caps_status caps_value_integer(const caps_value* value, int64_t* number) {
  return guarded([&] {
    const Json& json = json_of(value);
    if (!json.is_number() && !json.is_boolean()) {
      throw Error(CAPS_BAD_INPUT, "the value is {}, not a number", json.type_name());
    }
    *required(number, "number") =
        json.is_boolean() ? static_cast<int64_t>(json.get<bool>()) : json.get<int64_t>();
  });
}

char* caps_value_json(const caps_value* value) {
  char* text = nullptr;
  guarded([&] { text = strdup(dump_json(json_of(value)).c_str()); });
  return text;
}

void caps_value_free(caps_value* result) { delete reinterpret_cast<Json*>(result); }
