// The register limits follow LLVM's GCNSubtarget. LDS is rounded up to the hardware's granule,
// which llc 22 does not do.
#include "catalogue/occupancy.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr Value k_fewest_vgprs = 256; // every processor can address so many
constexpr Value k_most_sgprs = 108;   // the numbered ones, with vcc, flat_scratch and xnack_mask

// Looked up once: a call has less than a microsecond.
struct HardwareKeys {
  const Key& has_wave64 = key_named("hasWave64");
  const Key& waves = key_named("wavesPerSimd");
  const Key& simds = key_named("simdsPerCu");
  const Key& cus = key_named("cusPerWgp");
  const Key& barriers = key_named("barriersPerWgp");
  const Key& largest_workgroup = key_named("maxWorkgroupSize");
  const Key& file32 = key_named("vgprsPerSimdWave32");
  const Key& file64 = key_named("vgprsPerSimdWave64");
  const Key& granule32 = key_named("vgprGranuleWave32");
  const Key& granule64 = key_named("vgprGranuleWave64");
  const Key& vgprs = key_named("addressableVgprs");
  const Key& agprs = key_named("addressableAgprs");
  const Key& shared_file = key_named("agprsShareVgprFile");
  const Key& sgpr_file = key_named("sgprsPerSimd");
  const Key& fixed_sgprs = key_named("fixedSgprs");
  const Key& lds_per_workgroup = key_named("ldsBytesPerWorkgroup");
  const Key& lds_per_cu = key_named("ldsBytesPerCu");
  const Key& lds_granule = key_named("ldsGranule");
};

constexpr Value divide_up(Value value, Value unit) { return (value + unit - 1) / unit; }
constexpr Value round_up(Value value, Value unit) { return divide_up(value, unit) * unit; }

Value waves_per_workgroup(const Target& target, const caps_kernel& kernel) {
  return divide_up(kernel.workgroup != 0 ? kernel.workgroup : k_usual_workgroup,
                   target.wave(static_cast<int>(kernel.wave)));
}

void require_at_most(const Target& target, Value asked, Value most, const char* what) {
  if (asked > most) {
    throw Error(CAPS_BAD_INPUT, "the kernel cannot launch on {}: it has {} {}, and the limit is {}",
                target.processor, asked, what, most);
  }
}

// Without the layout of a CU, only a kernel whose waves are independent has an answer.
void require_independent_waves(const Target& target, const caps_kernel& kernel, Value wave,
                               const Key& missing) {
  if (kernel.lds_bytes > 0 || kernel.workgroup > wave) {
    throw Error(CAPS_NOT_KNOWN,
                "{}; without a size for the LDS or the workgroup, the limit that registers set "
                "can still be told",
                why_not_known(missing, target));
  }
}

} // namespace

caps_occupancy_result occupancy_of(const Target& target, const caps_kernel& kernel,
                                   const Constants& measured, bool is_cu_mode) {
  static const HardwareKeys keys;
  const auto stated = [&](const Key& key) { return constant_value(key, target.entry, measured); };
  const auto constant = [&](const Key& key) { return known_value(key, target, stated(key)); };
  const Value slots = constant(keys.waves);
  const Value wave = target.wave(static_cast<int>(kernel.wave));
  if (wave == 64 && stated(keys.has_wave64) == 0) {
    throw Error(CAPS_BAD_INPUT, "{} has no wave size 64", target.processor);
  }
  // A limit must be known only if the kernel asks for more than every processor has.
  const auto require_constant = [&](Value asked, Value always, const Key& key, const char* what) {
    if (asked > always) {
      require_at_most(target, asked, constant(key), what);
    }
  };
  const Value fixed_sgprs = std::max<Value>(stated(keys.fixed_sgprs), 0);
  require_constant(kernel.vgprs, k_fewest_vgprs, keys.vgprs, "VGPRs");
  require_constant(kernel.agprs, 0, keys.agprs, "AGPRs");
  require_at_most(target, kernel.sgprs, fixed_sgprs != 0 ? fixed_sgprs : k_most_sgprs, "SGPRs");
  require_constant(kernel.lds_bytes, 0, keys.lds_per_workgroup, "bytes of LDS");
  require_constant(kernel.workgroup, wave, keys.largest_workgroup, "work-items in a workgroup");

  caps_occupancy_result result{static_cast<uint32_t>(slots), 0, "hardware"};
  const auto limit = [&result](Value waves, const char* cause) {
    if (waves < result.waves_per_simd) {
      result = {static_cast<uint32_t>(waves), 0, cause};
    }
  };
  const bool shares_file = kernel.agprs > 0 && constant(keys.shared_file) != 0;
  const Value registers = shares_file ? round_up(kernel.vgprs, 4) + kernel.agprs
                                      : std::max({kernel.vgprs, kernel.agprs, 1U});
  limit(constant(wave == 32 ? keys.file32 : keys.file64) /
            round_up(registers, constant(wave == 32 ? keys.granule32 : keys.granule64)),
        !shares_file && kernel.agprs > kernel.vgprs ? "agprs" : "vgprs");
  if (const Value sgprs = std::max<Value>(kernel.sgprs, fixed_sgprs);
      sgprs > 0 && stated(keys.sgpr_file) != k_absent) {
    limit(constant(keys.sgpr_file) / sgprs, "sgprs");
  }

  if (!is_known(stated(keys.cus)) || !is_known(stated(keys.simds))) {
    require_independent_waves(target, kernel, wave,
                              is_known(stated(keys.cus)) ? keys.simds : keys.cus);
    return result;
  }

  // A workgroup lives in one CU. From gfx10 on it lives in a workgroup processor of two, unless the
  // kernel was built for CU mode.
  const Value cus = is_cu_mode ? 1 : constant(keys.cus);
  const Value simds = constant(keys.simds) * cus;
  const Value waves = waves_per_workgroup(target, kernel);
  require_at_most(target, waves, result.waves_per_simd * simds,
                  "waves in a workgroup at this register count");
  Value workgroups = result.waves_per_simd * simds / waves;
  const auto limit_workgroups = [&](Value most, const char* cause) {
    workgroups = std::min(workgroups, most);
    limit(divide_up(most * waves, simds), cause);
  };
  if (kernel.lds_bytes > 0) {
    limit_workgroups(constant(keys.lds_per_cu) * cus /
                         round_up(kernel.lds_bytes, constant(keys.lds_granule)),
                     "lds");
  }
  if (kernel.workgroup != 0 && waves > 1) {
    const Value barriers = constant(keys.barriers) * cus / constant(keys.cus);
    limit_workgroups(std::min(slots * simds / waves, barriers), "workgroup");
  }
  result.workgroups = static_cast<uint32_t>(workgroups);
  return result;
}

Value waves_of_workgroups(const Target& target, const caps_kernel& kernel, Value workgroups,
                          const Constants& measured, bool is_cu_mode) {
  const auto constant = [&](const char* name) {
    const Key& key = key_named(name);
    return known_value(key, target, constant_value(key, target.entry, measured));
  };
  const Value simds = constant("simdsPerCu") * (is_cu_mode ? 1 : constant("cusPerWgp"));
  return divide_up(workgroups * waves_per_workgroup(target, kernel), simds);
}

} // namespace libcaps
