#include "toolchain/discovery.hpp"

#include "config.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "toolchain/library_search.hpp"

#include <algorithm>
#include <sys/stat.h>

namespace libcaps {
namespace {

using namespace std::string_literals;

constexpr const char* k_rocm_prefix = "/opt/rocm";

// The first number in a name: 22 for libLLVM.so.22.1 and for llvm-22.
uint64_t version_in(std::string_view path) {
  const std::string_view name = base_name(path);
  const auto* digits = std::ranges::find_if(name, is_digit);
  return parse_number({digits, std::find_if_not(digits, name.end(), is_digit)}).value_or(0);
}

Strings newest_first(Strings paths) {
  std::ranges::sort(paths, [](const std::string& a, const std::string& b) {
    return std::pair(version_in(b), a) < std::pair(version_in(a), b);
  });
  return paths;
}

class Search {
public:
  WatchedPaths watched;
  bool took_prefix = false; // so that no executable was asked for by name

  // A prefix's toolchains in order of preference: its libraries, then its executables.
  Strings in_prefix(const std::string& prefix, bool first_only) {
    Strings found;
    if (!S_ISDIR(watched.watch(prefix).mode)) {
      return found;
    }
    for (const char* stem : {"libamd_comgr", "libLLVM"}) {
      for (const std::string& folder : {"lib"s, "lib64"s, fmt::format("lib/{}", k_multiarch)}) {
        append(found, entries_of(fmt::format("{}/{}", prefix, folder), [&](std::string_view name) {
                 return is_whole_library(name, stem);
               }));
        if (first_only && !found.empty()) {
          return found;
        }
      }
    }
    for (const char* tool : {"bin/llvm-mc", "bin/clang", "llvm/bin/llvm-mc", "llvm/bin/clang"}) {
      if (std::string path = fmt::format("{}/{}", prefix, tool); watched.watch(path).exists()) {
        found.push_back(std::move(path));
      }
    }
    return found;
  }

  Strings system_libraries(const char* stem) {
    Strings found;
    for (CachedLibrary& library : cached_libraries(stem, watched)) {
      if (is_whole_library(library.name, stem)) {
        found.push_back(std::move(library.path));
      }
    }
    return newest_first(std::move(found));
  }

  Strings system_prefixes() {
    return entries_of("/usr/lib", [](std::string_view name) { return name.starts_with("llvm"); });
  }

  std::string on_path(std::string_view name, std::string_view search_path) {
    for (const std::string_view folder : split(search_path, ":")) {
      if (std::string path = fmt::format("{}/{}", folder, name);
          S_ISREG(watched.watch(path).mode)) {
        return path;
      }
    }
    return "";
  }

  std::string named(const ToolchainChoice& choice) {
    if (!contains(choice.name, "/") && !choice.from_rocm_path) {
      if (std::string path = on_path(choice.name, choice.search_path); !path.empty()) {
        return path;
      }
      if (!watched.watch(choice.name).exists()) {
        std::string path = find_library(choice.name, {}, watched);
        if (path.empty()) {
          throw Error(
              CAPS_NO_TOOLCHAIN,
              "the toolchain {} was not found on PATH, here, or among the system's libraries",
              quote(choice.name));
        }
        return path;
      }
    }
    if (!choice.from_rocm_path && !S_ISDIR(watched.watch(choice.name).mode)) {
      return choice.name;
    }
    took_prefix = true;
    const Strings found = in_prefix(choice.name, true);
    if (found.empty()) {
      throw Error(CAPS_NO_TOOLCHAIN, "{}{} holds no libamd_comgr, libLLVM, llvm-mc or clang",
                  choice.from_rocm_path ? "ROCM_PATH " : "the prefix ", quote(choice.name));
    }
    return found.front();
  }

  std::string system_default() {
    if (const Strings rocm = in_prefix(k_rocm_prefix, true); !rocm.empty()) {
      return rocm.front();
    }
    for (const std::string& library : system_libraries("libLLVM")) {
      if (watched.watch(library).exists()) {
        return library;
      }
    }
    for (const std::string& prefix : system_prefixes()) {
      if (const Strings found = in_prefix(prefix, true); !found.empty()) {
        return found.front();
      }
    }
    for (const char* tool : {"llvm-mc", "clang"}) {
      if (std::string path = on_path(tool, environment("PATH")); !path.empty()) {
        return path;
      }
    }
    throw Error(CAPS_NO_TOOLCHAIN,
                "no ROCm or LLVM was found; install one, or name it in CAPS_TOOLCHAIN");
  }

  static void append(Strings& paths, const Strings& more) {
    paths.insert(paths.end(), more.begin(), more.end());
  }

private:
  template <typename Filter> Strings entries_of(const std::string& folder, Filter wanted) {
    Strings paths;
    if (watched.watch(folder).exists()) {
      for (const std::string& name : list_folder(folder)) {
        if (std::string path = fmt::format("{}/{}", folder, name);
            wanted(name) && watched.watch(path).exists()) {
          paths.push_back(std::move(path));
        }
      }
    }
    return newest_first(std::move(paths));
  }
};

} // namespace

ToolchainChoice::ToolchainChoice(std::string_view named)
    : name(named.empty() ? environment("CAPS_TOOLCHAIN") : named) {
  if (name.empty()) {
    name = environment("ROCM_PATH");
    from_rocm_path = !name.empty();
  } else if (!contains(name, "/")) {
    search_path = environment("PATH");
  }
}

Toolchain find_toolchain(const ToolchainChoice& choice) {
  Search search;
  const std::string path = choice.name.empty() ? search.system_default() : search.named(choice);
  Toolchain toolchain = identify_toolchain(path, std::move(search.watched));
  // A prefix may leave its libLLVM to the system, as Debian's do.
  if (const ToolchainFile* library = toolchain.llvm_library();
      library != nullptr && search.took_prefix && toolchain.backend == Backend::executable) {
    return identify_toolchain(library->path, toolchain.watched);
  }
  return toolchain;
}

std::vector<Toolchain> installed_toolchains() {
  std::vector<Toolchain> toolchains;
  const auto add = [&](const auto& find) {
    try {
      Toolchain toolchain = find();
      if (std::ranges::count(toolchains, toolchain.fingerprint, &Toolchain::fingerprint) == 0) {
        toolchains.push_back(std::move(toolchain));
      }
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): a file that is no toolchain
    }
  };
  add([] { return find_toolchain(ToolchainChoice("")); });

  Search search;
  Strings paths = search.in_prefix(environment("ROCM_PATH"), false);
  Search::append(paths, search.in_prefix(k_rocm_prefix, false));
  Search::append(paths, search.system_libraries("libLLVM"));
  Search::append(paths, search.system_libraries("libamd_comgr"));
  for (const std::string& prefix : search.system_prefixes()) {
    Search::append(paths, search.in_prefix(prefix, false));
  }
  for (const char* tool : {"llvm-mc", "clang"}) {
    paths.push_back(search.on_path(tool, environment("PATH")));
  }
  for (const std::string& path : paths) {
    add([&] { return identify_toolchain(path); });
  }
  return toolchains;
}

} // namespace libcaps
