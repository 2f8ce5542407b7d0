#include "queries/binaries/needs.hpp"

#include <algorithm>
#include <filesystem>

namespace libcaps {
namespace {

constexpr std::string_view k_kpack_placeholder = "@GFXARCH@";

// In the order in which the runtime tries them.
Strings kpack_patterns(const BinaryFile& library) {
  const std::string chosen = environment("ROCM_KPACK_PATH");
  const std::string first = chosen.empty() ? environment("ROCM_KPACK_PATH_PREFIX") : chosen;
  const auto paths = split(first, ":");
  Strings patterns(paths.begin(), paths.end());
  for (const std::string& relative : chosen.empty() ? library.kpack_paths : Strings()) {
    const std::string& own = library.is_member ? library.path : library.linkage.real_path;
    patterns.push_back((std::filesystem::path(folder_of(own)) / relative).lexically_normal());
  }
  return patterns;
}

// The pattern with its placeholder filled from `path`, if the two agree up to the next slash.
std::optional<std::string> filled_pattern(std::string_view pattern, std::string_view path) {
  const size_t hole = pattern.find(k_kpack_placeholder);
  if (hole == std::string_view::npos) {
    return unless_empty(pattern == path ? path : "");
  }
  const std::string_view after = pattern.substr(hole + k_kpack_placeholder.size());
  const std::string_view ending = after.substr(0, after.find('/'));
  const std::string_view head = path.substr(0, path.find('/', hole));
  const bool fits =
      head.starts_with(pattern.substr(0, hole)) && head.substr(hole).ends_with(ending);
  return unless_empty(fits ? std::string(head).append(after.substr(ending.size())) : "");
}

bool is_member_archive(const BinaryFile& file, const std::string& pattern) {
  if (!file.is_member || file.format != FileFormat::kpack) {
    return false;
  }
  const std::string path = std::filesystem::path(file.path).lexically_normal();
  return filled_pattern(pattern, path) == path;
}

std::vector<BinaryFile*> kpack_archives(Collection& collection, const BinaryFile& library) {
  std::vector<BinaryFile*> archives;
  for (const std::string& pattern : kpack_patterns(library)) {
    for (BinaryFile& file : collection.files) {
      if (is_member_archive(file, pattern)) {
        archives.push_back(&file);
      }
    }
    Reader& reader = collection.reader;
    const std::string folder = folder_of(pattern.substr(0, pattern.find(k_kpack_placeholder)));
    for (const FolderEntry& near : reader.run({ReaderJob::Kind::list, folder}).entries) {
      const std::optional<std::string> path =
          filled_pattern(contains(pattern, "/") ? pattern : "./" + pattern, near.path);
      for (const FolderEntry& entry :
           path ? reader.run({ReaderJob::Kind::look, *path}).entries : std::vector<FolderEntry>()) {
        if (entry.kind == FolderEntry::Kind::file) {
          collection.add(entry);
          archives.push_back(collection.file_at(entry));
        }
      }
    }
  }
  std::erase(archives, nullptr);
  return archives;
}

bool is_key_of(const Bundle& bundle, const std::string& library_name) {
  return std::string_view(bundle.key).substr(0, bundle.key.rfind('#')) == library_name;
}

// Each archive holds some targets of the same bundles.
void copy_kpack_code(const BinaryFile& archive, BinaryFile& library,
                     std::map<std::string, Bundle>& bundles) {
  std::map<uint32_t, uint32_t> new_names;
  for (const Bundle& bundle : archive.bundles) {
    if (!is_key_of(bundle, library.kpack_name)) {
      continue;
    }
    for (CodeObject code : bundle.code) {
      for (KernelUsage& kernel : code.kernels) {
        const auto [name, is_new] = new_names.try_emplace(kernel.name, library.kernel_names.size());
        if (is_new) {
          library.kernel_names.push_back(archive.kernel_names.at(kernel.name));
        }
        kernel.name = name->second;
      }
      std::vector<CodeObject>& entries = bundles[bundle.key].code;
      if (std::ranges::count(entries, code.target, &CodeObject::target) == 0) {
        entries.push_back(std::move(code));
      }
    }
  }
}

} // namespace

void restore_kpack_code(Collection& collection) {
  const size_t named = collection.files.size();
  std::map<BinaryFile*, Strings> claims;
  for (size_t index = 0; index < named; ++index) {
    BinaryFile& library = collection.files[index];
    if (library.kpack_name.empty()) {
      continue;
    }
    std::map<std::string, Bundle> bundles;
    const BinaryFile* unread = nullptr;
    for (BinaryFile* archive : kpack_archives(collection, library)) {
      copy_kpack_code(*archive, library, bundles);
      claims[archive].push_back(library.kpack_name);
      unread = archive->error ? archive : unread;
    }
    if (bundles.empty() || unread != nullptr) {
      library.error = error_in_file(
          library.path, CAPS_NOT_KNOWN,
          unread != nullptr
              ? fmt::format("some of its code is in '{}', which cannot be read", unread->path)
              : "its code was moved to kpack archives, and is not found at " +
                    join(kpack_patterns(library), " or "));
      continue;
    }
    for (auto& [key, bundle] : bundles) {
      library.bundles.push_back(std::move(bundle));
    }
  }
  // An archive keeps only what no library took, and that only if it was named.
  for (const auto& [archive, names] : claims) {
    for (const std::string& name : names) {
      std::erase_if(archive->bundles,
                    [&](const Bundle& bundle) { return is_key_of(bundle, name); });
    }
  }
  for (size_t index = named; index < collection.files.size(); ++index) {
    collection.files[index].bundles.clear();
  }
}

} // namespace libcaps
