#include "fleet/fleet.hpp"

#include "printers.hpp"

namespace capsctl {

Partial<api::FleetResult> run_fleet(Context& context, const api::FleetRequest& request) {
  const bool publishes = request.action == "publish";
  if (publishes && (request.target || !request.with.empty() || !request.device.empty() ||
                    request.drift || !request.runs.empty())) {
    throw Error(
        CAPS_BAD_INPUT,
        "--target, --with, --device, --drift and --runs are for listing hosts, not for publish");
  }
  if (!publishes && (request.host || request.expire || request.no_isa)) {
    throw Error(CAPS_BAD_INPUT,
                "--host, --expire and --no-isa are for publish, not for listing hosts");
  }
  if (request.no_follow && request.runs.empty()) {
    throw Error(CAPS_BAD_INPUT, "--no-follow needs --runs");
  }
  Redis redis(redis_settings(request));
  if (publishes) {
    return {{{publish_host(redis, context, request)}}};
  }
  return report_fleet(redis, context, request);
}

} // namespace capsctl
