#include "print_binaries.hpp"

#include "output.hpp"
#include "printers.hpp"
#include "shown.hpp"

namespace capsctl {
namespace {

// Beyond so many, lines are summed up unless they were asked for.
constexpr size_t k_few_files = 10;
constexpr size_t k_few_reasons = 5;

std::string form_in_words(const api::InspectedFile& file) {
  Strings words{file.format};
  for (const int64_t version : file.code_object_versions) {
    words.push_back(fmt::format("v{}", version));
  }
  if (file.bitcode) {
    words.emplace_back("bitcode");
  }
  if (file.compressed_bundles != 0) {
    words.emplace_back(file.compressed_bundles == file.bundles ? "compressed"
                                                               : "partly compressed");
  }
  return join(words, ", ");
}

// A target that only some of the bundles have is followed by their number.
std::string targets_in_words(const api::InspectedFile& file) {
  Strings words = targets_in_order(file.targets);
  for (std::string& word : words) {
    if (const int64_t count = file.targets.at(word).code_objects; count < file.bundles) {
      word += fmt::format("({})", count);
    }
  }
  return join(words, " ");
}

} // namespace

void print_run_verdict(const std::string& name, const api::RunVerdict& verdict, int64_t files) {
  std::string answer = "could not answer";
  if (verdict.runs) {
    answer = *verdict.runs
                 ? fmt::format("yes, {} with device code checked", count_of(files, "file"))
                 : "no";
  }
  print_line(
      "{}{}{}: {}", name, verdict.name ? fmt::format(" ({})", *verdict.name) : "",
      name.starts_with(verdict.target_id) || contains(name, " ") ? "" : ", as " + verdict.target_id,
      answer);
  const size_t lacking = verdict.lacking.size();
  for (size_t index = 0; index < verdict.reasons.size(); ++index) {
    if (index < k_few_reasons || index >= lacking || lacking == k_few_reasons + 1) {
      print_line("  {}", verdict.reasons[index]);
    } else if (index == k_few_reasons) {
      print_line("  and {} more files, which --json lists", lacking - index);
    }
  }
  for (const std::string& remedy : verdict.remedies) {
    print_line("  {} {}", &remedy == verdict.remedies.data() ? "Remedy:" : "Or:", remedy);
  }
  for (const std::string& note : verdict.notes) {
    print_line("  Note: {}", note);
  }
}

void print_inspect(const api::InspectResult& result, const api::InspectRequest& request) {
  if (result.files.empty()) {
    return;
  }
  if (result.files.size() > 1) {
    Table totals({"TARGET", ">CODE OBJECTS", ">FILES"});
    for (const std::string& target : targets_in_order(result.targets)) {
      const auto has_it = [&](const auto& file) { return file.targets.contains(target); };
      totals.add_row({target, shown(result.targets.at(target).code_objects),
                      shown(std::ranges::count_if(result.files, has_it))});
    }
    totals.print();
    print("\n");
  }
  if (result.files.size() > std::max(k_few_files, request.paths.size()) && !request.files) {
    print_line("{} files have device code; --files lists them", result.files.size());
    return;
  }
  Table files({"FILE", "FORM", ">BUNDLES", "ROCM", "TARGETS"});
  for (const api::InspectedFile& file : result.files) {
    files.add_row({printable(file.path), form_in_words(file), shown(file.bundles),
                   file.rocm ? *file.rocm + "+" : "-", targets_in_words(file)});
  }
  files.print();
}

void print_runs(const api::RunsResult& result, const api::RunsRequest& /*request*/) {
  for (const std::string& name : result.files != 0 ? targets_in_order(result.targets) : Strings()) {
    print_run_verdict(name, result.targets.at(name), result.files);
  }
}

bool says_no(const api::RunsResult& result) {
  return std::ranges::any_of(result.targets,
                             [](const auto& target) { return target.second.runs == false; });
}

} // namespace capsctl
