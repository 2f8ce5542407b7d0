#include "binaries/fit.hpp"

#include "binaries/code_choice.hpp"
#include "catalogue/occupancy.hpp"
#include "catalogue/overrides.hpp"
#include "support/lists.hpp"

#include <algorithm>

namespace libcaps {
namespace {

// The target with each value of the features that it leaves out and that some code for it names.
std::vector<Target> feature_settings(const Binaries& binaries, const Target& gpu) {
  std::vector<Target> settings{gpu};
  for (const auto feature : {&Target::sramecc, &Target::xnack}) {
    const auto names_it = [&](const Bundle& bundle) {
      return std::ranges::any_of(bundle.code, [&](const CodeObject& code) {
        return (code.target.*feature).has_value() && is_for_processor(code.target, gpu);
      });
    };
    const auto has_it = [&](const BinaryFile& f) {
      return std::ranges::any_of(f.bundles, names_it);
    };
    if (!(gpu.*feature).has_value() && std::ranges::any_of(binaries.files, has_it)) {
      for (Target setting : std::exchange(settings, {})) {
        for (const bool is_on : {false, true}) {
          setting.*feature = is_on;
          settings.push_back(setting);
        }
      }
    }
  }
  return settings;
}

Safety safety_of_kernels(const Target& chip, const Fit& fit, std::string_view hazard) {
  size_t count = 0;
  size_t too_large = 0;
  std::string first;
  std::string unread;
  fit.for_each_loaded([&](const Loaded& loaded) {
    if (!loaded.code->kernels_were_read) {
      unread = loaded.file->path;
    }
    for (const KernelUsage& kernel : loaded.code->kernels) {
      ++count;
      const auto fits =
          attempt([&] { return occupancy_on(chip, kernel, kernel.largest_workgroup); });
      if (fits.error() != nullptr && too_large++ == 0) {
        first =
            fmt::format("{} in {}", quote(loaded.file->kernel_names.at(kernel.name).for_people()),
                        loaded.file->path);
      }
    }
  });
  if (too_large != 0) {
    return {false, fmt::format("{}; that is so for {} of {} kernels, such as {}", hazard, too_large,
                               count, first)};
  }
  if (!unread.empty()) {
    return {std::nullopt,
            fmt::format("{}, and the kernels of {} cannot be checked", hazard, unread)};
  }
  return {true, fmt::format("each of the {} kernels fits the chip's registers at its largest "
                            "workgroup",
                            count)};
}

} // namespace

Fit best_fit(const Binaries& binaries, const Target& gpu) {
  const std::vector<Target> settings = feature_settings(binaries, gpu);
  Strings working;
  Fit best{.faults = SIZE_MAX};
  for (const Target& setting : settings) {
    Fit fit{setting};
    for (const FileSet& set : binaries.sets) {
      fit.faults += fit.sets.emplace_back(coverage_of(set, setting)).faults();
    }
    if (fit.faults == 0) {
      working.push_back(setting.name());
    }
    if (fit.faults < best.faults) {
      best = std::move(fit);
    }
  }
  best.working = working.size() < settings.size() ? working : Strings();
  return best;
}

Target renamed(const Target& gpu, std::string_view processor) {
  Target target{std::string(processor), {}, {}, find_processor(processor)};
  if (target.entry != nullptr) {
    target.sramecc = target.entry->has_sramecc ? gpu.sramecc : std::nullopt;
    target.xnack = target.entry->has_xnack ? gpu.xnack : std::nullopt;
  }
  return target;
}

Safety safety_on(const std::string& chip, const Fit& fit) {
  const OverrideVerdict table = judge_override(chip, fit.target.processor);
  if (table.safety == OverrideSafety::per_kernel) {
    return safety_of_kernels(renamed(fit.target, chip), fit, table.reason);
  }
  return {table.safety == OverrideSafety::not_known ? std::nullopt
                                                    : std::optional(table.is_advisable()),
          std::string(table.reason)};
}

std::string unread_files(const Binaries& binaries) {
  Strings names = transformed(binaries.missing, &api::MissingFile::name);
  for (const BinaryFile& file : binaries.files) {
    if (file.error) {
      names.push_back(file.path);
    }
  }
  return first_few(names);
}

caps_occupancy_result occupancy_on(const Target& chip, const KernelUsage& kernel,
                                   uint32_t workgroup) {
  static const Key& shared_file = key_named("agprsShareVgprFile");
  constexpr uint32_t addressable = 256;
  // The descriptor has one count for both kinds, and beyond the VGPRs' range the rest are AGPRs.
  const bool has_both = kernel.vgprs > addressable && table_value(shared_file, chip.entry) == 1;
  const uint32_t agprs = has_both ? kernel.vgprs - addressable : 0;
  return occupancy_of(
      chip, {kernel.vgprs - agprs, agprs, kernel.sgprs, kernel.lds_bytes, workgroup, kernel.wave},
      {}, kernel.cu_mode);
}

} // namespace libcaps
