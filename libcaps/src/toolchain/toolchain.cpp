#include "toolchain/toolchain.hpp"

#include "catalogue/tables.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/hash.hpp"
#include "support/lists.hpp"
#include "toolchain/binary.hpp"
#include "toolchain/library_search.hpp"

#include <algorithm>
#include <sys/stat.h>
#include <unistd.h>

namespace libcaps {
namespace {

Backend backend_of(const std::string& path, const Binary& binary) {
  if (binary.form == Binary::Form::executable || binary.form == Binary::Form::script) {
    if (access_error(path, X_OK) != 0) {
      throw Error(CAPS_NO_TOOLCHAIN, "the toolchain {} is not executable", quote(path));
    }
    return Backend::executable;
  }
  const std::string_view name = binary.soname.empty() ? base_name(path) : binary.soname;
  if (binary.form == Binary::Form::library && name.starts_with("libamd_comgr")) {
    return Backend::comgr;
  }
  if (binary.form == Binary::Form::library && name.starts_with("libLLVM")) {
    return Backend::llvm_library;
  }
  throw Error(CAPS_NO_TOOLCHAIN,
              "the toolchain {} is not executable, and is neither libamd_comgr nor libLLVM",
              quote(path));
}

// Breadth first and once per name, as the loader goes.
void add_libraries(Toolchain& toolchain, const Binary& first) {
  struct Loaded {
    Binary binary;
    std::string path;
    Strings inherited_folders;
  };
  std::vector<Loaded> loaded{{first, toolchain.path, {}}};
  Strings names;
  for (size_t next = 0; next < loaded.size(); ++next) {
    const Loaded current = loaded[next];
    if (std::ranges::none_of(current.binary.needed, is_assembling_library)) {
      continue;
    }
    const std::string origin = folder_of(next == 0 ? real_path(current.path) : current.path);
    Strings inherited = search_folders(current.binary.rpath, origin);
    append(inherited, current.inherited_folders);
    const Strings folders =
        current.binary.runpath.empty() ? inherited : search_folders(current.binary.runpath, origin);
    for (const std::string& name : current.binary.needed) {
      if (!is_assembling_library(name) || std::ranges::find(names, name) != names.end()) {
        continue;
      }
      names.push_back(name);
      const std::string path = find_library(name, folders, toolchain.watched);
      if (path.empty()) {
        throw Error(CAPS_NO_TOOLCHAIN,
                    "the toolchain {} needs {}, which is not in its run path or on the system "
                    "(LD_LIBRARY_PATH is ignored)",
                    quote(toolchain.path), name);
      }
      loaded.push_back({inspect_binary(path), path, inherited});
      toolchain.files.push_back(
          {path, toolchain.watched.watch(path), loaded.back().binary.build_id});
    }
  }
}

} // namespace

bool Toolchain::files_unchanged() const {
  return std::ranges::all_of(
      files, [](const ToolchainFile& file) { return FileStamp::of(file.path) == file.stamp; });
}

bool Toolchain::may_be_wrapper() const {
  constexpr uint64_t k_smallest_clang = uint64_t{32} << 20;
  return backend == Backend::executable && files.size() == 1 &&
         files[0].stamp.size() < k_smallest_clang;
}

const ToolchainFile* Toolchain::llvm_library() const {
  const auto library = std::ranges::find_if(files, [](const ToolchainFile& file) {
    return is_whole_library(base_name(file.path), "libLLVM");
  });
  return library == files.end() ? nullptr : &*library;
}

Error toolchain_changed(const Toolchain& toolchain) {
  return Error(CAPS_TOOLCHAIN_CHANGED, "the toolchain {} was replaced while in use; open it again",
               toolchain.path);
}

bool is_whole_library(std::string_view name, std::string_view stem) {
  return name.starts_with(stem) && contains(name, ".so") &&
         (name[stem.size()] == '.' || name[stem.size()] == '-');
}

bool is_assembling_library(std::string_view path) {
  const std::string_view name = base_name(path);
  return name.starts_with("libLLVM") || name.starts_with("libclang") ||
         name.starts_with("libamd_comgr");
}

Toolchain identify_toolchain(const std::string& path, WatchedPaths watched) {
  const FileStamp stamp = watched.watch(path);
  if (!S_ISREG(stamp.mode)) {
    throw Error(CAPS_NO_TOOLCHAIN, "the toolchain {}{}", quote(path),
                stamp.exists() ? " is not a regular file" : " does not exist or cannot be reached");
  }
  const Binary binary = inspect_binary(path);
  Toolchain toolchain;
  toolchain.path = absolute_path(path);
  toolchain.backend = backend_of(path, binary);
  toolchain.files.push_back({toolchain.path, stamp, binary.build_id});
  toolchain.watched = std::move(watched);
  add_libraries(toolchain, binary);

  // A wrapper may choose a compiler by the name that it is run under, and one multi-call binary may
  // be both clang and llvm-mc.
  const std::string_view name = base_name(path);
  std::string facts = fmt::format("{}{}{}", k_catalogue_hash, contains(name, "llvm-mc") ? "m" : "",
                                  toolchain.may_be_wrapper() ? name : "");
  toolchain.likeness = facts;
  toolchain.is_cacheable = binary.form != Binary::Form::script;
  for (const ToolchainFile& file : toolchain.files) {
    facts += fmt::format(" {} {}", file.build_id, file.stamp.text());
    toolchain.likeness += fmt::format(" {} {}", file.build_id, file.stamp.size());
    toolchain.is_cacheable = toolchain.is_cacheable && !file.stamp.is_too_recent();
  }
  toolchain.fingerprint = digest(facts);
  return toolchain;
}

} // namespace libcaps
