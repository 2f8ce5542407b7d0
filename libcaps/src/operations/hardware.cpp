// The devices of this host, and what a chip can hold and do.
#include "assembly/spellings.hpp"
#include "devices/inventory.hpp"
#include "hardware/occupancy.hpp"
#include "operations/operations.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

// What --dtype takes, and the input types that each stands for.
constexpr auto k_data_types = std::to_array<Named>({
    {"f64", "f64"},
    {"f32", "f32"},
    {"xf32", "xf32"},
    {"f16", "f16"},
    {"bf16", "bf16"},
    {"f8", "fp8 bf8 fp8_fnuz bf8_fnuz f8f6f4"},
    {"fp8", "fp8 fp8_fnuz f8f6f4"},
    {"bf8", "bf8 bf8_fnuz f8f6f4"},
    {"f6", "f8f6f4"},
    {"bf6", "f8f6f4"},
    {"f4", "f4 f8f6f4"},
    {"i8", "i8 iu8"},
    {"i4", "iu4"},
});

std::vector<std::string_view> input_types(const std::string& dtype) {
  std::vector<std::string_view> names;
  std::string wanted = lower(dtype);
  // fp16, int8 and iu8 are the same types under other names.
  for (const auto& [longer, shorter] : {std::pair("fp", "f"), {"int", "i"}, {"iu", "i"}}) {
    if (wanted.starts_with(longer) && wanted != "fp8") {
      wanted.replace(0, std::string_view(longer).size(), shorter);
    }
  }
  for (const Named& type : k_data_types) {
    if (type.name == wanted) {
      return split(type.text, " ");
    }
    names.push_back(type.name);
  }
  throw Error(CAPS_BAD_INPUT, quote(dtype), " is not a data type; they are ", join(names, ", "));
}

// Over the socket the caller says what it sees, or is told of every GPU of the host.
Caller stated_caller(const Arguments& arguments) {
  Caller caller;
  const Json& variables = arguments["environment"];
  if (!variables.is_null() && !variables.is_object()) {
    throw InvalidArgument("environment", "must be an object of strings");
  }
  for (const auto& variable : variables.items()) {
    caller.environment[variable.key()] = Arguments(variables).text(variable.key());
  }
  const Json& nodes = arguments["renderNodes"];
  if (!nodes.is_null() && !nodes.is_array()) {
    throw InvalidArgument("renderNodes", "must be a list of numbers");
  }
  caller.render_node_problem = [&nodes](uint64_t minor) {
    return nodes.is_null() || std::count(nodes.begin(), nodes.end(), minor) > 0
               ? ""
               : concat("renderD", minor, " is not among the caller's render nodes");
  };
  return caller;
}

} // namespace

Json operations::devices(Context& context, const Arguments& arguments) {
  if (context.reach() == Reach::cached) {
    throw NotCached(); // a read may stall
  }
  const std::string root = sysroot_for(arguments.text("sysroot"));
  if (arguments.has("record")) {
    record_sysroot(root, arguments.text("record"));
  }
  Caller caller = context.is_remote() ? stated_caller(arguments) : this_caller(root);
  if (arguments.has("environment")) {
    caller.environment = stated_caller(arguments).environment;
  }
  if (arguments.has("renderNodes")) {
    caller.render_node_problem = stated_caller(arguments).render_node_problem;
  }
  // libdrm sees this host, not a sysroot, and opens the GPUs, which the daemon never does.
  const bool asks_libdrm =
      !context.is_remote() && (root.empty() || !environment("CAPS_DRM_LIBRARY").empty());
  return take_inventory(
      root, caller,
      {asks_libdrm, arguments.flag("runtime"), context.toolchains().services().store()});
}

Json operations::occupancy(Context& context, const Arguments& arguments) {
  const Target target = context.one_target(arguments.with("target").text("target"));
  const caps_kernel kernel{arguments.with("vgprs").number("vgprs"),
                           arguments.number("agprs"),
                           arguments.number("sgprs"),
                           arguments.number("lds"),
                           arguments.number("workgroup"),
                           arguments.number("wave")};
  const caps_occupancy_result result = occupancy_of(target, kernel);
  return {{"target", target.name()},
          {"wave", target.wave(static_cast<int>(kernel.wave))},
          {"wavesPerSimd", result.waves_per_simd},
          {"workgroups", result.workgroups},
          {"limitedBy", result.limited_by}};
}

std::vector<Result<Json>> matrix_instructions(Provider& provider, std::span<const Target> targets) {
  std::vector<Json> lists;
  std::vector<Question> questions;
  std::vector<std::pair<size_t, Json*>> slots; // for each question, the example that it may become
  lists.reserve(targets.size());
  for (const Target& target : targets) {
    const std::string_view document = catalogue_document("matrix/" + target.processor);
    Json& list = lists.emplace_back(parse_json(document.empty() ? "[]" : document, "the matrix"));
    for (Json& instruction : list) {
      for (const auto& [wave, example] : instruction["examples"].items()) {
        Strings lines = other_spellings(example.get<std::string>(), target, &target);
        lines.insert(lines.begin(), example.get<std::string>());
        example = nullptr;
        for (const std::string& line : lines) {
          questions.push_back(verdict_question(target, wave == "wave64" ? 64 : 32, line));
          slots.emplace_back(lists.size() - 1, &example);
        }
      }
    }
    // So that a target with none is still checked against the toolchain.
    questions.push_back(verdict_question(target, 0, "s_nop 0"));
    slots.emplace_back(lists.size() - 1, nullptr);
  }
  std::vector<std::optional<Error>> errors(targets.size());
  const auto answers = provider.ask(questions);
  for (size_t index = 0; index < answers.size(); ++index) {
    const auto [owner, example] = slots[index];
    if (const Error* error = answers[index].error()) {
      errors[owner] = *error;
    } else if (example != nullptr && example->is_null() &&
               Verdict::decode(answers[index].value()).accepted) {
      *example = questions[index].text;
    }
  }
  std::vector<Result<Json>> results;
  for (const Target& target : targets) {
    const size_t index = results.size();
    for (Json& instruction : lists[index]) {
      instruction["example"] = instruction["examples"][concat("wave", target.default_wave())];
    }
    if (const auto& error = errors[index]) {
      results.emplace_back(*error);
    } else if (target.entry == nullptr) {
      results.emplace_back(
          Error(CAPS_NOT_KNOWN, "the catalogue does not cover ", target.processor));
    } else {
      results.emplace_back(std::move(lists[index]));
    }
  }
  return results;
}

Json operations::matrix(Context& context, const Arguments& arguments) {
  const bool filters = arguments.has("dtype");
  const auto types =
      filters ? input_types(arguments.text("dtype")) : std::vector<std::string_view>();
  const std::vector<Target> named = context.targets(arguments.with("targets").texts("targets"));
  const auto lists = matrix_instructions(context.provider(), named);
  Json result = context.new_result();
  add_by_target(result, named, lists, [&](const Target&, const Json& all) {
    Json kept = Json::array();
    std::ranges::copy_if(all, std::back_inserter(kept), [&](const Json& instruction) {
      return !filters || std::ranges::count(types, instruction["aType"].get<std::string>()) > 0 ||
             std::ranges::count(types, instruction["bType"].get<std::string>()) > 0;
    });
    return kept;
  });
  return result;
}

} // namespace libcaps
