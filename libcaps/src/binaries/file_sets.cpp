#include "binaries/file_sets.hpp"

#include "binaries/code_choice.hpp"
#include "support/file.hpp"
#include "support/lists.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace libcaps {
namespace {

using FilePointers = std::vector<const BinaryFile*>;

// A path cut round the last target that it names. The target's features are in no piece.
struct TargetInPath {
  std::string_view before;
  std::string_view processor; // empty if it names none
  std::string_view after;

  [[nodiscard]] std::string with(std::string_view middle) const {
    return std::string(before).append(middle).append(after);
  }
};

// Passes over the first of these endings that stands at `end`.
bool skip_any(std::string_view path, size_t& end, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(endings, [&](std::string_view ending) {
    const bool is_there = path.substr(end).starts_with(ending);
    end += is_there ? ending.size() : 0;
    return is_there;
  });
}

TargetInPath target_in_path(std::string_view path) {
  const size_t start = path.rfind("gfx");
  if (start == std::string_view::npos) {
    return {path};
  }
  size_t end = start + 3;
  if (end == path.size() || !is_digit(path[end])) {
    const TargetInPath earlier = target_in_path(path.substr(0, start));
    return {earlier.processor.empty() ? path : earlier.before, earlier.processor,
            earlier.processor.empty() ? "" : path.substr(start - earlier.after.size())};
  }
  end = std::min(path.find_first_not_of("0123456789abcdefxX", end), path.size());
  if (path.size() > end + 2 && path.substr(end + 2).starts_with("-generic")) {
    end += 2; // as in gfx10-3-generic
  }
  skip_any(path, end, {"-generic", "-strict"});
  const std::string_view processor = path.substr(start, end - start);
  while (skip_any(path, end, {"-xnack", ":xnack", "_xnack", "-sramecc", ":sramecc", "_sramecc"})) {
    skip_any(path, end, {"+", "-", "_on", "_off"});
  }
  return {path.substr(0, start), processor, path.substr(end)};
}

// A processor in a file's path counts only if the file has code for it, and if each file that needs
// this one is named for the same processor.
bool is_made_for(const BinaryFile& file, std::string_view processor) {
  const std::string_view family = processor.substr(0, processor.find_first_of("xX", 3));
  const auto is_in_family = [&](const CodeObject& code) {
    return code.target.processor.starts_with(family);
  };
  const auto has_code = [&](const Bundle& b) { return std::ranges::any_of(b.code, is_in_family); };
  return !processor.empty() && (file.error || std::ranges::any_of(file.bundles, has_code)) &&
         std::ranges::all_of(file.needed_from, [&](const auto& name) { return name == processor; });
}

// Where a file stands in a set.
struct SetPlace {
  std::string set;
  std::string_view processor;
};

// A kernel folder may keep the files of each target in a folder of that name.
std::optional<SetPlace> place_in_kernel_folder(const BinaryFile& file) {
  if (!is_tensile_name(base_name(file.path))) {
    return std::nullopt;
  }
  const std::string_view processor = processor_in_path(base_name(file.path));
  if (processor.empty() && !file.bundles.empty()) {
    return std::nullopt;
  }
  const std::string folder = folder_of(file.path);
  const TargetInPath inner = target_in_path(base_name(folder));
  const bool is_inner = !inner.processor.empty() && inner.with("").empty();
  return SetPlace{is_inner ? folder_of(folder) : folder, processor};
}

std::optional<SetPlace> place_by_folder(const BinaryFile& file) {
  const std::string_view path = file.path;
  const TargetInPath named = target_in_path(path.substr(0, path.size() - base_name(path).size()));
  // One folder of AOTriton's may hold the files of several processors.
  const bool is_aotriton = file.format == FileFormat::aotriton && !file.bundles.empty();
  if (named.processor.empty() || !(is_aotriton || is_made_for(file, named.processor))) {
    return std::nullopt;
  }
  return SetPlace{fmt::format("{}*{}", named.before, named.after.substr(0, named.after.find('/'))),
                  is_aotriton ? file.bundles[0].code.at(0).target.processor : named.processor};
}

std::optional<SetPlace> place_by_name(const BinaryFile& file) {
  const TargetInPath named = target_in_path(file.path);
  if (contains(named.after, "/") || !is_made_for(file, named.processor)) {
    return std::nullopt;
  }
  return SetPlace{named.with("*"), named.processor};
}

using FilesByProcessor = std::map<std::string_view, FilePointers>;

Variant variant_of(std::string_view processor, const FilePointers& files) {
  std::map<std::string, Variant::Part> parts;
  for (const BinaryFile* file : files) {
    if (file->format != FileFormat::tensile_data) {
      std::string path = file->path;
      for (TargetInPath named; !(named = target_in_path(path)).processor.empty();) {
        path = named.with("*");
      }
      parts[path].push_back(file);
    }
  }
  Variant variant{std::string(processor)};
  for (auto& [path, part] : parts) {
    variant.parts.push_back(std::move(part));
  }
  return variant;
}

// The files that Tensile would open for each processor, and would not find.
void add_absent_files(FileSet& set, const FilesByProcessor& files) {
  std::map<std::string, const BinaryFile*, std::less<>> by_name;
  bool has_data = false;
  bool has_extops = false;
  for (const auto& [processor, own] : files) {
    for (const BinaryFile* file : own) {
      const TargetInPath named = target_in_path(base_name(file->path));
      const std::string name = named.with(named.processor);
      by_name[name.substr(0, name.rfind(".zlib"))] = file;
      has_data |= !file->is_named && (contains(name, ".dat") || name.ends_with(".yaml"));
      has_extops |= name.starts_with("extop_");
    }
  }
  if (!has_data) { // the files were picked out of their folder
    return;
  }
  const auto has = [&](const std::string& stem, const char* ending, const char* other) {
    return by_name.contains(stem + ending) || by_name.contains(stem + other);
  };
  const auto has_code = [&](const std::string& stem) { return has(stem, ".co", ".hsaco"); };
  for (Variant& variant : set.variants) {
    const auto require = [&](bool is_there, const std::string& name) {
      if (!is_there) {
        add_once(variant.absent_files, name);
      }
    };
    const std::string& processor = variant.processor;
    const std::string lazy = "TensileLibrary_lazy_" + processor;
    require(has(lazy, ".dat", ".yaml") || has("TensileLibrary_" + processor, ".dat", ".yaml") ||
                has("TensileLibrary", ".dat", ".yaml"),
            lazy + ".dat");
    require(has_code("Kernels.so-000-" + processor), "Kernels.so-000-" + processor + ".hsaco");
    require(!has_extops || has_code("extop_" + processor), "extop_" + processor + ".co");
    const auto index = by_name.find(lazy + ".dat");
    for (const std::string& name :
         index != by_name.end() ? index->second->placeholders : Strings()) {
      const std::string own =
          contains(name, processor) ? name : fmt::format("{}_{}", name, processor);
      require(by_name.contains(name + ".dat"), name + ".dat");
      require(has_code(name) || has_code(own), own + (own == name ? ".co" : ".hsaco"));
    }
  }
}

// Moves files from `rest` to the sets in which `place_of` puts them.
void take_sets(FilePointers& rest, std::optional<SetPlace> (*place_of)(const BinaryFile&),
               std::vector<FileSet>& sets) {
  std::map<std::string, FilesByProcessor> found;
  for (const BinaryFile* file : rest) {
    if (const std::optional<SetPlace> place = place_of(*file)) {
      found[place->set][place->processor].push_back(file);
    }
  }
  const bool is_kernel_folder = place_of == place_in_kernel_folder;
  std::set<const BinaryFile*> taken;
  for (const auto& [path, files] : found) {
    const bool is_aotriton = files.begin()->second[0]->format == FileFormat::aotriton;
    // One file is no set. Nor is the folder of one processor, unless some of its files differ only
    // in their features.
    const bool is_one_file = files.size() == 1 && files.begin()->second.size() == 1;
    if (is_one_file ||
        (files.size() == 1 && place_of == place_by_folder && !is_aotriton &&
         variant_of("", files.begin()->second).parts.size() == files.begin()->second.size())) {
      continue;
    }
    FileSet set{path, true};
    for (const auto& [processor, own] : files) {
      taken.insert(own.begin(), own.end());
      if (!processor.empty()) {
        set.variants.push_back(variant_of(processor, own));
      }
    }
    if (is_kernel_folder) {
      add_absent_files(set, files);
    }
    sets.push_back(std::move(set));
  }
  std::erase_if(rest, [&](const BinaryFile* file) { return taken.contains(file); });
}

Coverage coverage_of_file(const BinaryFile& file, const Target& gpu) {
  Coverage coverage;
  for (const Bundle& bundle : file.bundles) {
    coverage.bundles.push_back({&file, &bundle, chosen_code(bundle, gpu)});
    coverage.lacking += coverage.bundles.back().code == nullptr ? 1 : 0;
  }
  return coverage;
}

void append_coverage(Coverage& whole, const Coverage& part) {
  append(whole.bundles, part.bundles);
  whole.lacking += part.lacking;
}

Coverage coverage_of_variant(const Variant& variant, const Target& gpu) {
  Coverage whole{&variant};
  for (const Variant::Part& part : variant.parts) {
    Coverage best = coverage_of_file(*part.front(), gpu);
    for (const BinaryFile* file : std::span(part).subspan(1)) {
      if (Coverage other = coverage_of_file(*file, gpu); other.lacking < best.lacking) {
        best = std::move(other);
      }
    }
    append_coverage(whole, best);
  }
  return whole;
}

Coverage coverage_of_all(const FileSet& set, const Target& gpu) {
  Coverage all;
  for (const Variant& variant : set.variants) {
    for (const Variant::Part& part : variant.parts) {
      for (const BinaryFile* file : part) {
        append_coverage(all, coverage_of_file(*file, gpu));
      }
    }
  }
  return all;
}

} // namespace

std::string_view processor_in_path(std::string_view path) { return target_in_path(path).processor; }

std::vector<FileSet> file_sets(std::span<const BinaryFile> files) {
  FilePointers rest;
  for (const BinaryFile& file : files) {
    if (!file.bundles.empty() || file.error || file.format == FileFormat::tensile_data) {
      rest.push_back(&file);
    }
  }
  std::vector<FileSet> sets;
  for (const auto place_of : {place_in_kernel_folder, place_by_folder, place_by_name}) {
    take_sets(rest, place_of, sets);
  }
  for (const BinaryFile* file : rest) {
    sets.push_back({file->path, false, {{"", {{file}}}}});
  }
  return sets;
}

Coverage coverage_of(const FileSet& set, const Target& gpu) {
  std::optional<Coverage> best;
  for (const Variant& variant : set.variants) {
    Coverage coverage = coverage_of_variant(variant, gpu);
    const bool is_own = variant.processor == gpu.processor || !set.is_per_target;
    if (is_own && !variant.parts.empty()) { // a loader that goes by names takes no other
      return coverage;
    }
    if (coverage.lacking < coverage.bundles.size() &&
        (!best || coverage.faults() < best->faults())) {
      best = std::move(coverage);
    }
  }
  return best ? std::move(*best) : coverage_of_all(set, gpu);
}

} // namespace libcaps
