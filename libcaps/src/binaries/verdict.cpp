#include "binaries/verdict.hpp"

#include "binaries/code_choice.hpp"
#include "binaries/fit.hpp"
#include "binaries/remedies.hpp"
#include "catalogue/overrides.hpp"
#include "support/lists.hpp"

#include <algorithm>
#include <set>

namespace libcaps {
namespace {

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
          sorted_targets({has.begin(), has.end()}),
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
  append(verdict.notes, notes);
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
      .push_back(override_in_words(gpu.overridden_by, gpu.chip, gpu.target.processor, judgement,
                                   safety.reason));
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

} // namespace libcaps
