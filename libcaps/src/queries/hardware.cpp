// The devices of this host, and what a chip can hold.
#include "catalogue/occupancy.hpp"
#include "devices/inventory.hpp"
#include "queries/operations.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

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
               : fmt::format("renderD{} is not among the caller's render nodes", minor);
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
  const Caller stated = stated_caller(arguments);
  Caller caller = context.is_remote() ? stated : this_caller(root);
  if (arguments.has("environment")) {
    caller.environment = stated.environment;
  }
  if (arguments.has("renderNodes")) {
    caller.render_node_problem = stated.render_node_problem;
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

} // namespace libcaps
