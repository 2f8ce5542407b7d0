// The C API's operations, and the trees that they return. A caps_value is a JsonView.
#include "wire/operations.hpp"

#include "capi/guard.hpp"
#include "capi/handle.hpp"
#include "queries.hpp"
#include "support/lists.hpp"

#include <cstring>
#include <nlohmann/json.hpp>

using namespace libcaps;

namespace {

const JsonView& view_of(const caps_value* value) {
  static const auto* const none = new JsonView(); // the host's threads may outlive our destructors
  return value != nullptr ? *reinterpret_cast<const JsonView*>(value) : *none;
}

const caps_value* handle_of(const JsonView* view) {
  return reinterpret_cast<const caps_value*>(view);
}

const std::string* string_of(const caps_value* value) {
  const auto* text = std::get_if<const std::string*>(&view_of(value).value);
  return text != nullptr ? *text : nullptr;
}

// `run` takes a context and a list for errors, and gives a result as JSON.
template <typename Run> caps_status call(caps_toolchain* toolchain, caps_value** result, Run run) {
  return guarded([&] {
    *required(result, "result") = nullptr;
    const FileTimeLimit limit(toolchain != nullptr ? toolchain->time_limit : Duration());
    std::optional<Toolchains> defaults;
    Context context = toolchain != nullptr ? toolchain->context()
                                           : Context(defaults.emplace(std::make_shared<Engine>()));
    Errors errors;
    JsonView* document = new JsonDocument(run(context, errors));
    *result = reinterpret_cast<caps_value*>(document);
    if (const Error* worst = worst_of(errors)) {
      throw Error(*worst);
    }
  });
}

// `make_request` runs inside the guard, since it throws for a NULL.
template <auto query, typename MakeRequest>
caps_status call(caps_toolchain* toolchain, caps_value** result, MakeRequest make_request) {
  return call(toolchain, result, [&](Context& context, Errors& errors) {
    auto answer = perform(query, context, make_request());
    errors = answer.errors;
    return result_to_json(std::move(answer));
  });
}

Strings list_of(const char* text) { return text != nullptr ? Strings{text} : Strings(); }

Strings strings_of(const char* const* texts, size_t count, const char* name) {
  return transformed(std::span(required(texts, name), count),
                     [&](const char* text) { return std::string(required(text, name)); });
}

std::optional<std::string> unless_null(const char* text) {
  return text != nullptr ? std::optional<std::string>(text) : std::nullopt;
}

} // namespace

caps_status caps_call(caps_toolchain* toolchain, const char* operation, const char* arguments,
                      caps_value** result) {
  return call(toolchain, result, [&](Context& context, Errors& errors) {
    const Operation* found = find_operation(required(operation, "operation"));
    if (found == nullptr) {
      throw Error(CAPS_BAD_INPUT, "{} is not an operation", quote(operation));
    }
    Json given = arguments != nullptr ? parse_json(arguments, "the text of the arguments") : Json();
    return found->run(context, std::move(given), errors);
  });
}

caps_status caps_assemble(caps_toolchain* toolchain, const char* targets,
                          const char* const* sources, size_t count, int wave, unsigned flags,
                          caps_value** result) {
  return call<run_assemble>(toolchain, result, [&] {
    Strings lines = strings_of(sources, count, "sources");
    return api::AssembleRequest{.targets = {required(targets, "targets")},
                                .lines = std::move(lines),
                                .wave = static_cast<uint32_t>(wave),
                                .instructions = (flags & CAPS_INSTRUCTIONS) != 0,
                                .encoding = (flags & CAPS_ENCODING) != 0,
                                .verify = (flags & CAPS_VERIFY) != 0};
  });
}

caps_status caps_show(caps_toolchain* toolchain, const char* targets, caps_value** result) {
  return call<run_show>(toolchain, result,
                        [&] { return api::ShowRequest{{required(targets, "targets")}}; });
}

caps_status caps_explain(caps_toolchain* toolchain, const char* target, const char* key,
                         caps_value** result) {
  return call<run_explain>(toolchain, result, [&] {
    return api::ExplainRequest{required(target, "target"), required(key, "key")};
  });
}

caps_status caps_targets(caps_toolchain* toolchain, const char* targets, const char* with,
                         caps_value** result) {
  return call<run_targets>(toolchain, result,
                           [&] { return api::TargetsRequest{list_of(targets), list_of(with)}; });
}

caps_status caps_has(caps_toolchain* toolchain, const char* targets, const char* mnemonics,
                     caps_value** result) {
  return call<run_has>(toolchain, result, [&] {
    return api::HasRequest{{required(targets, "targets")}, {required(mnemonics, "mnemonics")}};
  });
}

caps_status caps_matrix(caps_toolchain* toolchain, const char* targets, const char* dtype,
                        caps_value** result) {
  return call<run_matrix>(toolchain, result, [&] {
    return api::MatrixRequest{{required(targets, "targets")}, unless_null(dtype)};
  });
}

caps_status caps_spell(caps_toolchain* toolchain, const char* target, const char* from,
                       const char* source, caps_value** result) {
  return call<run_spell>(toolchain, result, [&] {
    return api::SpellRequest{.target = required(target, "target"),
                             .source = required(source, "source"),
                             .from = unless_null(from)};
  });
}

caps_status caps_devices(const char* sysroot, caps_value** result) {
  return call<run_devices>(nullptr, result, [&] {
    return api::DevicesRequest{.sysroot = unless_null(sysroot).value_or("")};
  });
}

caps_status caps_inspect(const char* const* paths, size_t count, caps_value** result) {
  return call<run_inspect>(nullptr, result,
                           [&] { return api::InspectRequest{strings_of(paths, count, "paths")}; });
}

caps_status caps_runs(const char* const* paths, size_t count, const char* on, int no_follow,
                      caps_value** result) {
  return call<run_runs>(nullptr, result, [&] {
    return api::RunsRequest{strings_of(paths, count, "paths"), list_of(on), no_follow != 0};
  });
}

caps_status caps_kernels(const char* const* paths, size_t count, const char* on,
                         caps_value** result) {
  return call<run_kernels>(nullptr, result, [&] {
    return api::KernelsRequest{strings_of(paths, count, "paths"), list_of(on)};
  });
}

caps_type caps_value_type(const caps_value* value) { return view_of(value).type; }

size_t caps_value_size(const caps_value* value) {
  const std::string* text = string_of(value);
  return text != nullptr ? text->size() : view_of(value).items.size();
}

const caps_value* caps_value_member(const caps_value* value, const char* name) {
  return name != nullptr ? handle_of(view_of(value).member(name)) : nullptr;
}

const caps_value* caps_value_item(const caps_value* value, size_t index) {
  const auto& items = view_of(value).items;
  return index < items.size() ? handle_of(&items[index]) : nullptr;
}

const char* caps_value_name(const caps_value* value, size_t index) {
  return view_of(caps_value_item(value, index)).name;
}

const char* caps_value_string(const caps_value* value) {
  const std::string* text = string_of(value);
  return text != nullptr ? text->c_str() : nullptr;
}

caps_status caps_value_integer(const caps_value* value, int64_t* number) {
  return guarded([&] {
    const JsonView& view = view_of(value);
    if (view.type != CAPS_NUMBER && view.type != CAPS_BOOLEAN) {
      throw Error(CAPS_BAD_INPUT, "the value is {}, not a number", quote(dump_json(view)));
    }
    const auto* real = std::get_if<double>(&view.value);
    *required(number, "number") =
        real != nullptr ? static_cast<int64_t>(*real) : std::get<int64_t>(view.value);
  });
}

char* caps_value_json(const caps_value* value) {
  char* text = nullptr;
  guarded([&] { text = strdup(dump_json(view_of(value)).c_str()); });
  return text;
}

void caps_value_free(caps_value* result) {
  delete static_cast<JsonDocument*>(reinterpret_cast<JsonView*>(result));
}
