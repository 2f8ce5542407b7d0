#include "queries/binaries/needs.hpp"

#include "binaries/file_sets.hpp"
#include "catalogue/code_objects.hpp"
#include "support/lists.hpp"
#include "toolchain/library_search.hpp"

#include <algorithm>
#include <set>

namespace libcaps {
namespace {

// The loader resolves a program's links, and takes a library's path as it found it.
std::string origin_of(const BinaryFile& file) {
  return folder_of(file.format == FileFormat::executable && !file.is_member ? file.linkage.real_path
                                                                            : file.path);
}

// As ld.so searches, with one addition. A plug-in, such as a Python module, counts on libraries
// that its host has loaded already, so those among the named files come before the system's.
class LibrarySearch {
public:
  explicit LibrarySearch(Collection& collection) : m_collection(collection) {
    for (BinaryFile& file : collection.files) {
      if (file.format == FileFormat::library || file.error) {
        m_named.try_emplace(file.linkage.soname, &file);
        m_named.try_emplace(std::string(base_name(file.path)), &file);
      }
    }
    m_named.erase("");
  }

  // Breadth first, since a name that is loaded once is not looked for again.
  void load(BinaryFile& root) {
    std::map<std::string, BinaryFile*> loaded{{root.linkage.soname, &root}};
    std::set<const BinaryFile*> queued{&root};
    std::deque<std::pair<BinaryFile*, Strings>> queue{{&root, {}}};
    for (; !queue.empty(); queue.pop_front()) {
      const auto& [file, inherited] = queue.front();
      const Linkage& linkage = file->linkage;
      Strings rpaths = linkage.runpath.empty() ? folders_of(*file, linkage.rpath) : Strings();
      append(rpaths, inherited);
      Strings folders = linkage.runpath.empty() ? rpaths : Strings();
      append(folders, m_library_path);
      append(folders, folders_of(*file, linkage.runpath));
      for (const std::string& name : linkage.needed) {
        const auto known = loaded.find(name);
        BinaryFile* library = known != loaded.end() ? known->second : find(*file, name, folders);
        m_is_found[{file->path, name}] |= library != nullptr;
        if (library != nullptr) {
          loaded.insert({{name, library}, {library->linkage.soname, library}});
          add_once(library->needed_from, processor_in_path(file->path));
          if (queued.insert(library).second) {
            queue.emplace_back(library, rpaths);
          }
        }
      }
    }
  }

  [[nodiscard]] std::vector<api::MissingFile> missing() const {
    std::vector<api::MissingFile> files;
    for (const auto& [need, is_found] : m_is_found) {
      if (!is_found) {
        files.push_back({need.second, need.first});
      }
    }
    return files;
  }

private:
  static Strings folders_of(const BinaryFile& file, std::string_view search_path) {
    return search_folders(search_path, origin_of(file));
  }

  BinaryFile* find(const BinaryFile& file, const std::string& name, const Strings& folders) {
    const uint32_t machine = file.linkage.machine;
    const std::string path = contains(name, "/") ? join(folders_of(file, name), ":") : name;
    const auto named = m_named.find(std::string(base_name(name)));
    if (named != m_named.end() && file.is_member && named->second->is_member) {
      return named->second;
    }
    if (BinaryFile* found = ask({ReaderJob::Kind::find_library, path, false, folders, machine})) {
      return found;
    }
    if (named != m_named.end()) {
      return named->second;
    }
    return ask({ReaderJob::Kind::find_system_library, path, false, {}, machine});
  }

  BinaryFile* ask(const ReaderJob& job) {
    const auto [answer, is_new] = m_answers.try_emplace(encode({&job, 1}));
    if (is_new) {
      for (const FolderEntry& entry : m_collection.reader.run(job).entries) {
        m_collection.add(entry);
        answer->second = m_collection.file_at(entry);
      }
    }
    return answer->second;
  }

  Collection& m_collection;
  Strings m_library_path = search_folders(environment("LD_LIBRARY_PATH"), ".");
  std::map<std::string, BinaryFile*> m_named;
  std::map<std::string, BinaryFile*> m_answers;
  std::map<std::pair<std::string, std::string>, bool> m_is_found; // by the file and its need
};

// A wheel's copy may have a hash in its name, as in librocblas-1a2b3c.so.
bool is_library(const BinaryFile& file, std::string_view name) {
  const std::string_view own =
      file.linkage.soname.empty() ? base_name(file.path) : file.linkage.soname;
  return file.format == FileFormat::library && own.substr(0, own.find_first_of(".-")) == name;
}

// Debian puts a version between the two parts, as in rocblas/4.4.1/library.
Strings kernel_folder_paths(Reader& reader, const BinaryFile& library, std::string_view name) {
  const std::string& real = library.linkage.real_path;
  const size_t ending = base_name(real).rfind(".so.");
  const std::string_view version =
      ending != std::string_view::npos ? base_name(real).substr(ending + 4) : "";
  Strings paths;
  for (const std::string& path : {library.path, real}) {
    const std::string top = fmt::format("{}/{}", folder_of(path), name);
    paths.push_back(top + "/library");
    for (const FolderEntry& entry : reader.run({ReaderJob::Kind::list, top}).entries) {
      if (base_name(entry.path).starts_with(version) ||
          version.starts_with(base_name(entry.path))) {
        paths.push_back(entry.path + "/library");
      }
    }
  }
  return paths;
}

bool has_kernel_files(const Collection& collection, const std::string& folder) {
  return std::ranges::any_of(collection.files, [&](const BinaryFile& file) {
    return file.path.starts_with(folder) && is_tensile_code(base_name(file.path));
  });
}

// Returns the path of the folder if it is missing, or holds no code of Tensile's.
std::optional<std::string> add_kernel_folder(Collection& collection, const BinaryFile& library,
                                             const KernelFolder& kind) {
  const std::string chosen = environment(std::string(kind.variable.view()).c_str());
  const std::string usual = fmt::format("{}/{}/", folder_of(library.path), kind.folder.view());
  if (library.is_member && chosen.empty()) {
    return unless_empty(has_kernel_files(collection, usual) ? "" : usual + "library");
  }
  Reader& reader = collection.reader;
  const Strings paths =
      chosen.empty() ? kernel_folder_paths(reader, library, kind.folder.view()) : Strings{chosen};
  for (const std::string& path : paths) {
    const auto is_kernel_file = [](const FolderEntry& entry) {
      return is_tensile_code(base_name(entry.path)) || base_name(entry.path).starts_with("gfx");
    };
    if (std::ranges::any_of(reader.run({ReaderJob::Kind::list, path}).entries, is_kernel_file)) {
      for (const FolderEntry& folder : reader.run({ReaderJob::Kind::look, path}).entries) {
        collection.add(folder);
        return std::nullopt;
      }
    }
  }
  return paths.front();
}

} // namespace

std::vector<api::MissingFile> follow_needs(Collection& collection) {
  LibrarySearch search(collection);
  // NOLINTNEXTLINE(modernize-loop-convert): the loop adds files, which would spoil an iterator
  for (size_t index = 0, named = collection.files.size(); index < named; ++index) {
    if (!collection.files[index].linkage.needed.empty()) {
      search.load(collection.files[index]);
    }
  }
  std::vector<api::MissingFile> missing = search.missing();
  for (size_t index = 0, count = collection.files.size(); index < count; ++index) {
    const BinaryFile& file = collection.files[index];
    for (const KernelFolder& kind : k_kernel_folders) {
      if (is_library(file, kind.library.view())) {
        if (const std::optional<std::string> absent = add_kernel_folder(collection, file, kind)) {
          missing.push_back({*absent, file.path});
        }
      }
    }
  }
  return missing;
}

} // namespace libcaps
