#include "devices/inventory.hpp"
#include "model/json.hpp"
#include "queries.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {

Partial<api::DevicesResult> run_devices(Context& context, const api::DevicesRequest& request) {
  const std::string root = sysroot_for(request.sysroot);
  if (request.record) {
    record_sysroot(root, *request.record);
  }
  // A client of the daemon says what it sees, or is told of every GPU of the host.
  const bool is_remote = context.toolchains().is_remote();
  Caller caller = is_remote ? Caller() : this_caller(root);
  if (request.environment) {
    caller.environment = {request.environment->begin(), request.environment->end()};
  }
  if (const auto& nodes = request.render_nodes; nodes || is_remote) {
    caller.render_node_problem = [&nodes](uint64_t minor) {
      return !nodes || std::ranges::count(*nodes, minor) > 0
                 ? ""
                 : fmt::format("renderD{} is not among the caller's render nodes", minor);
    };
  }
  // libdrm sees this host, not a sysroot, and opens the GPUs, which the daemon never does.
  const bool asks_libdrm = !is_remote && (root.empty() || !environment("CAPS_DRM_LIBRARY").empty());
  const Json inventory = take_inventory(
      root, caller, {asks_libdrm, request.runtime, context.toolchains().engine().store()});
  return {from_json<api::DevicesResult>(inventory), errors_in(inventory),
          inventory.value("warnings", Strings())};
}

} // namespace libcaps
