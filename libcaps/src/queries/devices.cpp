#include "devices/inventory.hpp"
#include "queries.hpp"

namespace libcaps {

Partial<api::DevicesResult> run_devices(Context& context, const api::DevicesRequest& request) {
  const std::string root = sysroot_for(request.sysroot);
  if (request.record) {
    record_sysroot(root, *request.record);
  }
  // A client of the daemon says what it sees, or is told of every GPU of the host.
  const bool is_remote = context.toolchains().is_remote();
  Caller caller = is_remote ? Caller() : this_caller(root);
  caller.environment = request.environment.value_or(caller.environment);
  caller.render_nodes = request.render_nodes;
  return take_inventory(root, caller,
                        {.may_open_gpus = !is_remote,
                         .asks_runtime = request.runtime,
                         .store = context.toolchains().engine().store(),
                         .time_limit = context.toolchains().engine().time_limit()});
}

} // namespace libcaps
