#include "binaries/verdict.hpp"

#include "binaries/code_choice.hpp"
#include "catalogue/occupancy.hpp"
#include "catalogue/overrides.hpp"

#include <algorithm>
#include <set>

namespace libcaps {
namespace {

constexpr const char* k_override_variable = "HSA_OVERRIDE_GFX_VERSION";

// How everything fares on a GPU with one setting of its features.
struct Fit {
  Target target;
  std::vector<Coverage> sets; // one for each of Binaries::sets
  size_t faults = 0;
  Strings working; // the settings with no fault, if some others have one

  template <typename Visit> void for_each_loaded(Visit visit) const {
    for (const Coverage& coverage : sets) {
      for (const Loaded& loaded : coverage.bundles) {
        if (loaded.code != nullptr) {
          visit(loaded);
        }
      }
    }
  }
};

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

// All files share one process, so one setting must suit them all.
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

// The GPU under another processor's name. It keeps the features that both have.
Target renamed(const Target& gpu, std::string_view processor) {
  Target target{std::string(processor), {}, {}, find_processor(processor)};
  if (target.entry != nullptr) {
    target.sramecc = target.entry->has_sramecc ? gpu.sramecc : std::nullopt;
    target.xnack = target.entry->has_xnack ? gpu.xnack : std::nullopt;
  }
  return target;
}

std::string first_few(const Strings& items) {
  constexpr size_t most = 3;
  return items.size() <= most
             ? join(items, ", ")
             : fmt::format("{} and {} more", join(std::span(items).first(most), ", "),
                           items.size() - most);
}

api::LackingFile describe_lack(const FileSet& set, const Coverage& coverage) {
  std::set<std::string> has;
  for (const Loaded& loaded : coverage.bundles) {
    if (loaded.code == nullptr) {
      for (const CodeObject& code : loaded.bundle->code) {
        has.insert(code.target.name());
      }
    }
  }
  return {set.path, std::ssize(coverage.bundles), static_cast<int64_t>(coverage.lacking),
          sorted_ids({has.begin(), has.end()}),
          coverage.variant != nullptr ? coverage.variant->absent_files : Strings()};
}

std::string lack_in_words(const api::LackingFile& file, bool has_variant, const Target& gpu) {
  if (file.lacking == 0) {
    return fmt::format("{}: for {} it lacks {}", file.path, gpu.processor,
                       first_few(file.absent_files));
  }
  return fmt::format("{}: {} of {} {} {} {}; {} {}", file.path, file.lacking, file.bundles,
                     has_variant ? "bundles" : "bundles in this set",
                     file.lacking == 1 ? "lacks" : "lack", gpu.name(),
                     file.lacking == 1 ? "it has" : "they have", join(file.has, ", "));
}

// The files with the most faults come first.
void add_lacks(const Binaries& binaries, const Fit& fit, const Target& gpu,
               api::RunVerdict& verdict) {
  std::vector<size_t> order;
  for (size_t index = 0; index < fit.sets.size(); ++index) {
    if (fit.sets[index].faults() != 0) {
      order.push_back(index);
    }
  }
  // A library says more to a user than a folder of kernels does, however many that holds.
  std::ranges::stable_sort(order, std::greater(), [&](size_t index) {
    return std::pair(!binaries.sets[index].is_per_target, fit.sets[index].faults());
  });
  for (const size_t index : order) {
    const FileSet& set = binaries.sets[index];
    const bool is_for_features = coverage_of(set, gpu).faults() == 0;
    verdict.lacking.push_back(describe_lack(set, fit.sets[index]));
    verdict.reasons.push_back(lack_in_words(verdict.lacking.back(), !set.is_per_target,
                                            is_for_features ? fit.target : gpu) +
                              (is_for_features ? ", which does not suit the other files" : ""));
  }
}

// Whether it is safe for a chip to run the code that it loads under another name.
struct Safety {
  std::optional<bool> is_safe;
  std::string reason;
};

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

Safety safety_on(const std::string& chip, const Fit& fit) {
  const OverrideVerdict table = judge_override(chip, fit.target.processor);
  if (table.safety == OverrideSafety::per_kernel) {
    return safety_of_kernels(renamed(fit.target, chip), fit, table.reason);
  }
  return {table.safety == OverrideSafety::not_known ? std::nullopt
                                                    : std::optional(table.is_advisable()),
          std::string(table.reason)};
}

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

bool is_overridden(const Gpu& gpu) { return gpu.chip != gpu.target.processor; }

// What could not be read or found, in a few words; empty if there is nothing.
std::string unread_files(const Binaries& binaries) {
  Strings names;
  for (const api::MissingFile& file : binaries.missing) {
    names.push_back(file.name);
  }
  for (const BinaryFile& file : binaries.files) {
    if (file.error) {
      names.push_back(file.path);
    }
  }
  return first_few(names);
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
  verdict.notes.insert(verdict.notes.end(), refusals.begin(), refusals.end());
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

void add_notes(const Fit& fit, const Gpu& gpu, api::RunVerdict& verdict) {
  RocmNeeded rocm;
  std::set<std::string> notes;
  for (const Coverage& coverage : fit.sets) {
    for (const Loaded& loaded : coverage.bundles) {
      rocm.add(*loaded.bundle, loaded.code != nullptr ? *loaded.code : loaded.bundle->code.at(0));
      for (const CodeObject& code : loaded.bundle->code) {
        if ((loaded.code == nullptr || loaded.code == &code) &&
            is_for_processor(code.target, gpu.target) &&
            generic_lacks_sramecc(code.target, gpu.target)) {
          notes.insert(fmt::format("HIP with comgr 3 misses {} on a {} that reports sramecc, "
                                   "whether on or off",
                                   code.target.processor, gpu.target.processor));
        }
      }
    }
  }
  fit.for_each_loaded([&](const Loaded& loaded) {
    if (loaded.code->form == CodeObject::Form::spirv) {
      notes.emplace("some code is SPIR-V, which HIP compiles for the GPU on loading");
    } else if (loaded.code->form == CodeObject::Form::bitcode) {
      notes.emplace("some code is bitcode, which runs once it is linked");
    } else if (loaded.code->target.processor != gpu.target.processor) {
      notes.insert("some code is for " + loaded.code->target.processor);
    }
  });
  if (!fit.working.empty()) {
    verdict.notes.push_back("it runs only as " + join(fit.working, " or "));
  }
  verdict.notes.insert(verdict.notes.end(), notes.begin(), notes.end());
  verdict.rocm = rocm.version();
  if (verdict.rocm) {
    verdict.notes.push_back(
        fmt::format("the code needs ROCm {} or later, for {}", *verdict.rocm, rocm.cause()));
  }
}

void judge_set_override(const Gpu& gpu, const Fit& fit, api::RunVerdict& verdict) {
  const Safety safety = safety_on(gpu.chip, fit);
  const char* judgement = "may be unsafe";
  if (safety.is_safe) {
    judgement = *safety.is_safe ? "is safe" : "is unsafe";
  }
  (safety.is_safe == true ? verdict.notes : verdict.reasons)
      .push_back(fmt::format("{} makes {} run code for {}, which {}: {}", gpu.overridden_by,
                             gpu.chip.empty() ? "an unknown chip" : gpu.chip, gpu.target.processor,
                             judgement, safety.reason));
  if (verdict.runs == true) {
    verdict.runs = safety.is_safe;
  }
}

// HIP's loop over the visible GPUs stops at the first that has no code.
void note_earlier_gpu(const Binaries& binaries, const Gpu& gpu, std::span<const Gpu> host,
                      api::RunVerdict& verdict) {
  for (const Gpu& other : host) {
    if (other.index == gpu.index) {
      return;
    }
    if (other.target != gpu.target && best_fit(binaries, other.target).faults != 0) {
      verdict.notes.push_back(
          fmt::format("HIP may fail here too until the {} before it is hidden", other.chip));
      return;
    }
  }
}

} // namespace

Errors FilesRead::errors() const {
  Errors all;
  for (const BinaryFile& file : files) {
    if (file.error) {
      add_error(all, *file.error);
    }
  }
  return all;
}

int64_t FilesRead::files_with_code() const {
  return std::ranges::count_if(files, [](const BinaryFile& file) { return !file.bundles.empty(); });
}

api::RunVerdict judge(const Binaries& binaries, const Gpu& gpu, std::span<const Gpu> host) {
  const Fit fit = best_fit(binaries, gpu.target);
  api::RunVerdict verdict{fit.faults == 0, gpu.target.name(), gpu.name};
  add_lacks(binaries, fit, gpu.target, verdict);
  const bool has_code = binaries.files_with_code() != 0;
  if (is_overridden(gpu) && has_code) {
    judge_set_override(gpu, fit, verdict);
  }
  if (verdict.runs != true) {
    add_remedies(binaries, gpu, host, verdict);
  } else if (const std::string unread = unread_files(binaries); !unread.empty() || !has_code) {
    verdict.runs.reset();
    verdict.reasons.push_back(
        (has_code ? "all that was read has code for it" : "no device code was found") +
        (unread.empty() ? "" : fmt::format(", but {} could not be checked", unread)));
  } else {
    note_earlier_gpu(binaries, gpu, host, verdict);
  }
  add_notes(fit, gpu, verdict);
  for (Strings* texts : {&verdict.reasons, &verdict.remedies, &verdict.notes}) {
    std::ranges::transform(*texts, texts->begin(), printable);
  }
  return verdict;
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
  return sorted_ids(std::move(processors));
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

Strings sorted_ids(Strings ids) {
  std::ranges::sort(ids, precedes);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

} // namespace libcaps
