#include "catalogue/occupancy.hpp"

#include "queries.hpp"

namespace libcaps {

Partial<api::OccupancyResult> run_occupancy(Context& context,
                                            const api::OccupancyRequest& request) {
  const int wave = static_cast<int>(request.wave);
  const Target target = context.one_target(request.target, wave);
  api::OccupancyResult result{target.name(), target.wave(wave)};
  Constants constants;
  if (takes_constants_from_toolchain(target.entry)) {
    constants = context.provider().constants(target);
    result.toolchain = context.provider().identity();
  }
  const caps_kernel kernel{request.vgprs, request.agprs,     request.sgprs,
                           request.lds,   request.workgroup, request.wave};
  const caps_occupancy_result occupancy = occupancy_of(target, kernel, constants, request.cu_mode);
  result.waves_per_simd = occupancy.waves_per_simd;
  result.limited_by = occupancy.limited_by;
  if (occupancy.workgroups != 0) {
    result.workgroups = occupancy.workgroups;
    result.reached_waves_per_simd =
        waves_of_workgroups(target, kernel, occupancy.workgroups, constants, request.cu_mode);
  }
  return {result};
}

} // namespace libcaps
