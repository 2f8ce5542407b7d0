#include "fleet/fleet.hpp"

#include "printers.hpp"

namespace capsctl {

Partial<api::FleetResult> run_fleet(Context& context, const api::FleetRequest& request) {
  if (request.action == "publish" && !request.runs.empty()) {
    throw Error(CAPS_BAD_INPUT, "--runs is for listing hosts, not for publish");
  }
  if (request.no_follow && request.runs.empty()) {
    throw Error(CAPS_BAD_INPUT, "--no-follow needs --runs");
  }
  Redis redis(redis_settings(request));
  if (request.action == "publish") {
    return {{{publish_host(redis, context, request)}}};
  }
  return report_fleet(redis, context, request);
}

} // namespace capsctl
