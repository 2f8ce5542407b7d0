#include "binaries/remedies.hpp"

#include "binaries/fit.hpp"
#include "catalogue/overrides.hpp"
#include "support/lists.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr const char* k_override_variable = "HSA_OVERRIDE_GFX_VERSION";

std::string override_version(std::string_view processor) {
  const auto [major, minor, stepping] = processor_version(processor).value_or(std::array{0, 0, 0});
  return fmt::format("{}.{}.{}", major, minor, stepping);
}

// From the safest on.
std::vector<OverridePair> overrides_for(std::string_view chip) {
  std::vector<OverridePair> pairs;
  std::ranges::copy_if(k_override_pairs, std::back_inserter(pairs),
                       [&](const OverridePair& pair) { return pair.chip.view() == chip; });
  std::ranges::stable_sort(pairs, {}, &OverridePair::safety);
  return pairs;
}

// The value of HIP_VISIBLE_DEVICES that leaves the GPUs for which `keeps` holds.
template <typename Keeps> std::string visible_devices(std::span<const Gpu> host, Keeps keeps) {
  Strings indexes;
  for (const Gpu& gpu : host) {
    if (keeps(gpu)) {
      indexes.push_back(std::to_string(gpu.index));
    }
  }
  return join(indexes, ",");
}

// Why an override that a user may have heard of is no remedy; empty if no file has code for it.
std::string why_incomplete(const Binaries& binaries, const Fit& fit) {
  Strings paths;
  bool has_some = false;
  for (size_t index = 0; index < fit.sets.size(); ++index) {
    has_some |= fit.sets[index].lacking < fit.sets[index].bundles.size();
    if (fit.sets[index].faults() != 0) {
      paths.push_back(binaries.sets[index].path);
    }
  }
  return has_some
             ? fmt::format("code for {} is lacking in {}", fit.target.processor, first_few(paths))
             : "";
}

void advise_override(const Binaries& binaries, const Gpu& gpu, std::span<const Gpu> host,
                     api::RunVerdict& verdict) {
  Strings refusals;
  for (const OverridePair& pair : overrides_for(gpu.chip)) {
    const std::string code(pair.code.view());
    if (code == gpu.target.processor) {
      continue;
    }
    const std::string setting = fmt::format("{}={}", k_override_variable, override_version(code));
    const Fit fit = best_fit(binaries, renamed(gpu.target, code));
    Safety safety =
        fit.faults == 0 ? safety_on(gpu.chip, fit) : Safety{false, why_incomplete(binaries, fit)};
    if (const std::string unread = unread_files(binaries);
        safety.is_safe == true && !unread.empty()) {
      safety = {false,
                fmt::format("it suits all that was read, but {} could not be checked", unread)};
    }
    if (safety.is_safe != true) {
      if (!safety.reason.empty()) {
        refusals.push_back(fmt::format("{} is not advised: {}", setting, safety.reason));
      }
      continue;
    }
    const std::string reason =
        fmt::format("every file has code for {}, which is {} on {}: {}", code,
                    pair.safety == OverrideSafety::likely_safe ? "likely safe" : "safe", gpu.chip,
                    safety.reason);
    // The variable renames every GPU of the process.
    const auto bears_it = [&](const Gpu& other) {
      return other.chip == code || safety_on(other.chip, fit).is_safe == true;
    };
    const std::string hiding = std::ranges::all_of(host, bears_it)
                                   ? ""
                                   : " with HIP_VISIBLE_DEVICES=" + visible_devices(host, bears_it);
    verdict.override = {override_version(code), code, reason};
    verdict.remedies.push_back(fmt::format("set {}{}: {}", setting, hiding, reason));
    if (!fit.working.empty()) {
      verdict.notes.push_back("the override works only as " + join(fit.working, " or "));
    }
    return;
  }
  append(verdict.notes, refusals);
}

// Where another setting of xnack would do, that is the simplest remedy.
void advise_xnack(const Binaries& binaries, const Gpu& gpu, api::RunVerdict& verdict) {
  if (Target other = gpu.target; other.xnack && !is_overridden(gpu)) {
    other.xnack = !*other.xnack;
    if (best_fit(binaries, other).faults == 0) {
      verdict.remedies.push_back(
          fmt::format("set HSA_XNACK={}, if the system supports that mode", *other.xnack ? 1 : 0));
    }
  }
}

} // namespace

void add_remedies(const Binaries& binaries, const Gpu& gpu, std::span<const Gpu> host,
                  api::RunVerdict& verdict) {
  const auto is_discrete = [](const Gpu& other) { return !other.is_integrated; };
  const bool can_hide = gpu.is_integrated && std::ranges::any_of(host, is_discrete);
  if (can_hide) {
    verdict.remedies.push_back("hide this integrated GPU: set HIP_VISIBLE_DEVICES=" +
                               visible_devices(host, is_discrete));
  }
  if (gpu.chip.empty()) {
    return;
  }
  if (is_overridden(gpu) && best_fit(binaries, renamed(gpu.target, gpu.chip)).faults == 0) {
    verdict.remedies.push_back(
        fmt::format("unset {}: every file has code for {}", gpu.overridden_by, gpu.chip));
    return;
  }
  advise_xnack(binaries, gpu, verdict);
  if (!can_hide) {
    advise_override(binaries, gpu, host, verdict);
  }
  const auto lacks_code = [](const api::LackingFile& file) { return file.lacking != 0; };
  if (!verdict.lacking.empty() && std::ranges::none_of(verdict.lacking, lacks_code)) {
    verdict.remedies.emplace_back("install the kernel folder again, since files of it are gone");
    return;
  }
  verdict.remedies.push_back(
      fmt::format("install a build for {0}, or rebuild with --offload-arch={0}{1}", gpu.chip,
                  is_overridden(gpu) ? ", and unset " + gpu.overridden_by : ""));
}

Strings kernels_needed(const Binaries& binaries, std::span<const Gpu> gpus) {
  Strings processors;
  for (const Gpu& gpu : gpus) {
    const auto has_code = [&](std::string_view processor) {
      return best_fit(binaries, renamed(gpu.target, processor)).faults == 0;
    };
    bool has_better = false;
    for (const OverridePair& pair : overrides_for(gpu.chip)) {
      const std::string_view code = pair.code.view();
      if (pair.safety < OverrideSafety::per_kernel) {
        has_better = has_better || has_code(code);
      } else if (pair.safety == OverrideSafety::per_kernel && has_code(code) &&
                 (code == gpu.target.processor || !(has_better || has_code(gpu.chip)))) {
        processors.emplace_back(code);
      }
    }
  }
  return sorted_targets(std::move(processors));
}

} // namespace libcaps
