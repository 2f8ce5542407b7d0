#include "devices/inventory.hpp"
#include "devices/schedulers.hpp"
#include "queries.hpp"

namespace libcaps {
namespace {

// A scheduler would take a part of the list for the whole, so there is no text unless it is whole.
void add_scheduler_text(const std::string& format, Partial<api::DevicesResult>& inventory) {
  if (const Strings reasons = unlisted_devices(inventory); !reasons.empty()) {
    const Error* worst = worst_of(inventory.errors);
    throw Error(worst != nullptr ? worst->status() : CAPS_NOT_KNOWN,
                "not every GPU of the host can be described: {}", reasons.front());
  }
  api::DevicesResult& host = inventory.value;
  host.text = format == "nfd" ? nfd_labels(host) : gres_lines(host, inventory.warnings);
}

} // namespace

Partial<api::DevicesResult> run_devices(Context& context, const api::DevicesRequest& request) {
  if (!request.format.empty() && (request.runtime || request.environment || request.render_nodes)) {
    throw Error(CAPS_BAD_INPUT, "a format describes the whole host, so it cannot go with the "
                                "runtime's or one process's view");
  }
  const std::string root = sysroot_for(request.sysroot);
  if (request.record) {
    record_sysroot(root, *request.record);
  }
  // A client of the daemon says what it sees, or is told of every GPU of the host.
  const bool is_remote = context.toolchains().is_remote();
  Caller caller = is_remote ? Caller() : this_caller(root);
  caller.environment = request.environment.value_or(caller.environment);
  caller.render_nodes = request.render_nodes;
  if (!request.format.empty()) {
    caller = Caller(); // a scheduler's file describes the host, whoever writes it
  }
  Partial<api::DevicesResult> inventory =
      take_inventory(root, caller,
                     {.may_open_gpus = !is_remote,
                      .asks_runtime = request.runtime,
                      .store = context.toolchains().engine().store(),
                      .time_limit = context.toolchains().engine().time_limit()});
  if (!request.format.empty()) {
    add_scheduler_text(request.format, inventory);
  }
  return inventory;
}

} // namespace libcaps
