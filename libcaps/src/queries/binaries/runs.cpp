#include "queries.hpp"
#include "queries/binaries/read.hpp"

#include <algorithm>

namespace libcaps {
namespace {

// One sentence for each name, however many files need it.
Strings missing_in_words(std::span<const api::MissingFile> missing) {
  ByName<Strings> needers;
  for (const api::MissingFile& file : missing) {
    needers[file.name].push_back(file.needed_by);
  }
  Strings sentences;
  for (const auto& [name, paths] : needers) {
    sentences.push_back(
        printable(fmt::format("cannot find {}, which is needed by {}", name, first_few(paths, 1))));
  }
  return sentences;
}

NamedGpus gpus_to_judge(Context& context, const Strings& on) {
  try {
    return gpus_named(context, on.empty() ? Strings{"native"} : on);
  } catch (const Error& error) {
    if (on.empty() && error.status() == CAPS_NO_DEVICE) {
      throw Error(CAPS_NO_DEVICE, "{}; name a GPU with --on, such as --on gfx1100", error.what());
    }
    throw;
  }
}

} // namespace

Partial<api::RunsResult> run_runs(Context& context, const api::RunsRequest& request) {
  const NamedGpus named = gpus_to_judge(context, request.on);
  const Binaries binaries =
      read_binaries_for(context, request.paths, !request.no_follow, named.gpus);
  Partial<api::RunsResult> result{{{}, binaries.files_with_code(), binaries.missing},
                                  binaries.errors()};
  bool has_gap = false;
  for (const Gpu& gpu : named.gpus) {
    const bool is_of_host = std::ranges::any_of(named.host, std::bind_front(&Gpu::is_like, &gpu));
    std::string name = is_of_host && !gpu.chip.empty() ? gpu.chip : gpu.target.name();
    if (result.value.targets.contains(name)) {
      name = fmt::format("{} as {}", gpu.chip, gpu.target.name());
    }
    const api::RunVerdict& verdict = result.value.targets[name] =
        judge(binaries, gpu, is_of_host ? named.host : std::span<const Gpu>());
    has_gap |= !verdict.runs.has_value();
  }
  // What is missing cannot change a no.
  for (const std::string& sentence : missing_in_words(binaries.missing)) {
    if (has_gap) {
      add_error(result.errors, Error(CAPS_NOT_KNOWN, sentence));
    } else {
      result.warnings.push_back(sentence);
    }
  }
  for (const auto& [name, verdict] : result.value.targets) {
    if (!verdict.runs.has_value() && result.errors.empty()) {
      result.errors.emplace_back(CAPS_NOT_KNOWN, "there is no verdict: " + verdict.reasons.at(0));
    }
  }
  if (named.host.empty() && !environment("HSA_OVERRIDE_GFX_VERSION").empty()) {
    result.warnings.emplace_back(
        "HSA_OVERRIDE_GFX_VERSION is set, but is judged only for `native`");
  }
  return result;
}

} // namespace libcaps
