#include "toolchain/discovery.hpp"

#include "config.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/stall.hpp"
#include "toolchain/ccache.hpp"
#include "toolchain/launcher.hpp"
#include "toolchain/library_search.hpp"
#include "toolchain/rocm_wheel.hpp"

#include <algorithm>
#include <sys/stat.h>

namespace libcaps {
namespace {

using namespace std::string_literals;

constexpr const char* k_rocm_prefix = "/opt/rocm";

// The numbers in a name: 22 and 1 for libLLVM.so.22.1; 6, 10 and 0 for rocm-6.10.0.
std::vector<uint64_t> version_in(std::string_view path) {
  std::vector<uint64_t> numbers;
  for (const std::string_view part : split(base_name(path), ".-")) {
    if (const auto number =
            parse_number({part.begin(), std::ranges::find_if_not(part, is_digit)})) {
      numbers.push_back(*number);
    }
  }
  return numbers;
}

Strings newest_first(const Strings& paths) {
  // A library's links differ only in their later numbers, and the shortest name is the usual one.
  auto ranked = transformed(paths, [](const std::string& path) {
    std::vector<uint64_t> version = version_in(path);
    version.resize(contains(base_name(path), ".so") ? 1 : version.size());
    return std::pair(std::move(version), &path);
  });
  std::ranges::sort(ranked, [](const auto& a, const auto& b) {
    return std::tie(b.first, *a.second) < std::tie(a.first, *b.second);
  });
  return transformed(ranked, [](const auto& item) { return *item.second; });
}

bool is_versioned(std::string_view name, std::string_view stem) {
  return name.starts_with(stem) && name.size() > stem.size() && is_digit(name[stem.size()]);
}

class Search {
public:
  WatchedPaths watched;
  std::string from_prefix; // the toolchain, if a prefix was chosen and not a file by name
  std::string last_prefix; // that was tried

  // A prefix's toolchains in order of preference: its libraries, then its executables. The prefix
  // may also be a Python environment with ROCm in it, or the folder that holds the executables.
  Strings in_prefix(const std::string& prefix, bool first_only) {
    Strings found;
    if (!S_ISDIR(watched.watch(prefix).mode)) {
      return found;
    }
    const auto is_done = [&] { return first_only && !found.empty(); };
    const auto add_libraries = [&](std::string_view stem) {
      for (const std::string& folder : {"lib"s, "lib64"s, fmt::format("lib/{}", k_multiarch)}) {
        if (!is_done()) {
          append(found,
                 entries_of(fmt::format("{}/{}", prefix, folder),
                            [&](std::string_view name) { return is_whole_library(name, stem); }));
        }
      }
    };
    add_libraries("libamd_comgr");
    for (const std::string& wheel : is_done() ? Strings() : wheel_prefixes(prefix, watched)) {
      append(found, in_prefix(wheel, first_only));
    }
    add_libraries("libLLVM");
    for (const char* folder : {"bin/", "llvm/bin/", "lib/llvm/bin/", ""}) {
      for (const char* tool : {"llvm-mc", "clang"}) {
        if (std::string path = fmt::format("{}/{}{}", prefix, folder, tool);
            !is_done() && S_ISREG(watched.watch(path).mode)) {
          found.push_back(std::move(path));
        }
      }
    }
    if (found.empty()) { // conda's clang-23 package has no plain clang
      found = entries_of(prefix + "/bin",
                         [](std::string_view name) { return is_versioned(name, "clang-"); });
    }
    return found;
  }

  // Where ROCm may be when ROCM_PATH does not say, the most specific to this shell first. `visit`
  // returns true to end the search. An environment counts only if it has ROCm, since packages that
  // have nothing to do with GPUs bring a libLLVM along.
  template <typename Visit> bool for_each_rocm_prefix(Visit visit) {
    if (const auto folder = watched.variable("HIP_CLANG_PATH"); folder && visit(*folder)) {
      return true;
    }
    for (const char* name : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
      const std::string prefix = watched.variable(name).value_or("");
      if (!prefix.empty() &&
          (watched.watch(prefix + "/lib/libamd_comgr.so").exists() ||
           !wheel_prefixes(prefix, watched).empty()) &&
          visit(prefix)) {
        return true;
      }
    }
    return visit(k_rocm_prefix) ||
           std::ranges::any_of(
               names_in("/opt", [](std::string_view name) { return is_versioned(name, "rocm-"); }),
               visit);
  }

  Strings system_libraries(const char* stem) {
    Strings found;
    for (CachedLibrary& library : cached_libraries(stem, watched)) {
      if (is_whole_library(library.name, stem)) {
        found.push_back(std::move(library.path));
      }
    }
    return newest_first(found);
  }

  Strings system_prefixes() {
    return names_in("/usr/lib", [](std::string_view name) { return name.starts_with("llvm"); });
  }

  // A file, or ccache and a compiler.
  Strings named(const ToolchainChoice& choice) {
    if (choice.from_rocm_path) {
      // Spack's ROCM_PATH holds HIP alone.
      if (!take_prefix(choice.name) &&
          !take_prefix(watched.variable("HIP_CLANG_PATH").value_or(""))) {
        throw empty_prefix("ROCM_PATH", choice.name);
      }
      return {from_prefix};
    }
    const bool is_bare = !contains(choice.name, "/");
    if (std::string path = is_bare ? find_on_path(choice.name, choice.search_path, watched) : "";
        !path.empty()) {
      return {path};
    }
    const FileStamp stamp = watched.watch(choice.name);
    if (S_ISDIR(stamp.mode)) {
      if (!take_prefix(choice.name)) {
        throw empty_prefix("the prefix", choice.name);
      }
      return {from_prefix};
    }
    if (Strings command = stamp.exists() ? Strings() : ccache_command(choice.name);
        !command.empty()) {
      return command;
    }
    if (stamp.exists() || !is_bare) {
      return {choice.name};
    }
    std::string library = find_library(choice.name, {}, watched);
    if (library.empty()) {
      throw Error(CAPS_NO_TOOLCHAIN,
                  "the toolchain {} was not found on PATH, here, or among the system's libraries",
                  quote(choice.name));
    }
    return {library};
  }

  std::string system_default() {
    const auto holds_toolchain = [&](const std::string& prefix) { return take_prefix(prefix); };
    if (for_each_rocm_prefix(holds_toolchain)) {
      return from_prefix;
    }
    for (const std::string& library : system_libraries("libLLVM")) {
      if (watched.watch(library).exists()) {
        return library;
      }
    }
    if (std::ranges::any_of(system_prefixes(), holds_toolchain)) {
      return from_prefix;
    }
    const std::string search_path = watched.variable("PATH").value_or("");
    for (const char* tool : {"llvm-mc", "clang", "amdclang", "hipcc"}) {
      if (std::string path = find_on_path(tool, search_path, watched); !path.empty()) {
        return path;
      }
    }
    if (take_prefix(watched.variable("CONDA_PREFIX").value_or(""))) {
      return from_prefix;
    }
    throw Error(CAPS_NO_TOOLCHAIN,
                "no ROCm or LLVM was found; install one, or name it in CAPS_TOOLCHAIN");
  }

private:
  bool take_prefix(const std::string& folder) {
    last_prefix = folder;
    const Strings found = in_prefix(folder, true);
    from_prefix = found.empty() ? "" : found.front();
    return !found.empty();
  }

  static Error empty_prefix(std::string_view what, const std::string& prefix) {
    return Error(CAPS_NO_TOOLCHAIN, "{} {} holds no libamd_comgr, libLLVM, llvm-mc or clang", what,
                 quote(prefix));
  }

  // The two words of "ccache clang-22", as people write it in CXX. Empty for any other text.
  Strings ccache_command(std::string_view text) {
    const auto words = split(text, " ");
    if (words.size() != 2) {
      return {};
    }
    const std::string program =
        contains(words[0], "/")
            ? std::string(words[0])
            : find_on_path(words[0], watched.variable("PATH").value_or(""), watched);
    return base_name(program) == "ccache" && is_ccache(real_path(program))
               ? Strings{program, std::string(words[1])}
               : Strings();
  }

  // These are not looked at yet, so that one that has stalled hides no other.
  template <typename Filter> Strings names_in(const std::string& folder, Filter wanted) {
    Strings paths;
    for (const std::string& name :
         watched.watch(folder).exists() ? list_folder(folder) : Strings()) {
      if (wanted(name)) {
        paths.push_back(fmt::format("{}/{}", folder, name));
      }
    }
    return newest_first(paths);
  }

  template <typename Filter> Strings entries_of(const std::string& folder, Filter wanted) {
    Strings paths = names_in(folder, wanted);
    std::erase_if(paths, [&](const std::string& path) { return !watched.watch(path).exists(); });
    return paths;
  }
};

} // namespace

Toolchain identify_command(const Strings& command, const HipccSettingsSource& settings,
                           WatchedPaths watched) {
  const std::string& named = command[0];
  const bool may_launch = S_ISREG(watched.watch(named).mode) && !is_assembling_library(named);
  const std::string program = may_launch ? program_behind(command, settings, watched) : named;
  Toolchain toolchain = identify_toolchain(program, std::move(watched));
  if (program != named) {
    toolchain.launcher = absolute_path(named);
  }
  if (toolchain.may_be_wrapper()) {
    toolchain.variables = launcher_variables(toolchain.watched);
  }
  return toolchain;
}

ToolchainChoice::ToolchainChoice(std::string_view named)
    : name(named.empty() ? environment("CAPS_TOOLCHAIN") : named) {
  if (name.empty()) {
    name = environment("ROCM_PATH");
    from_rocm_path = !name.empty();
  } else if (!contains(name, "/")) {
    search_path = environment("PATH");
  }
}

namespace {

// This looks only at the places where a search makes most of its calls. A call on any other place
// still keeps the time limit, on a thread of its own.
bool search_may_stall(const ToolchainChoice& choice) {
  if (!choice.name.empty()) {
    return contains(choice.name, "/") && may_stall(choice.name);
  }
  return std::ranges::any_of(std::array{std::string(k_rocm_prefix), environment("HIP_CLANG_PATH"),
                                        environment("VIRTUAL_ENV"), environment("CONDA_PREFIX")},
                             may_stall);
}

Toolchain search_for(const ToolchainChoice& choice, const HipccSettingsSource& settings) {
  Search search;
  const Strings command =
      choice.name.empty() ? Strings{search.system_default()} : search.named(choice);
  Toolchain toolchain = identify_command(command, settings, std::move(search.watched));
  // A prefix may leave its libLLVM to the system, as Debian's do.
  if (const ToolchainFile* library = toolchain.llvm_library();
      library != nullptr && !search.from_prefix.empty() &&
      toolchain.backend == Backend::executable) {
    toolchain = identify_toolchain(library->path, toolchain.watched);
  }
  toolchain.prefix = search.from_prefix.empty() ? "" : absolute_path(search.last_prefix);
  return toolchain;
}

} // namespace

// One thread for the whole search costs less than one for each of its calls.
Toolchain find_toolchain(const ToolchainChoice& choice, const HipccSettingsSource& settings) {
  return search_may_stall(choice) ? on_file_thread(FileTimeLimit::current(),
                                                   [=] { return search_for(choice, settings); })
                                  : search_for(choice, settings);
}

InstalledToolchains installed_toolchains() {
  InstalledToolchains installed;
  // A file that is no toolchain is passed over in silence, and one that has stalled is not.
  const auto unless_failing = [&](const auto& action) {
    try {
      action();
    } catch (const Error& error) {
      if (error.status() == CAPS_TIMEOUT) {
        add_error(installed.stalls, error);
      }
    }
  };
  const auto add = [&](Toolchain toolchain) {
    if (std::ranges::count(installed.toolchains, toolchain.fingerprint, &Toolchain::fingerprint) ==
        0) {
      installed.toolchains.push_back(std::move(toolchain));
    }
  };
  unless_failing([&] { add(find_toolchain(ToolchainChoice(""))); });

  Search search;
  Strings paths;
  const auto look_in = [&](const std::string& prefix) {
    unless_failing([&] { append(paths, search.in_prefix(prefix, false)); });
    return false;
  };
  look_in(environment("ROCM_PATH"));
  unless_failing([&] { search.for_each_rocm_prefix(look_in); });
  append(paths, search.system_libraries("libLLVM"));
  append(paths, search.system_libraries("libamd_comgr"));
  unless_failing([&] { std::ranges::for_each(search.system_prefixes(), look_in); });
  look_in(environment("CONDA_PREFIX"));
  for (const char* tool : {"llvm-mc", "clang", "amdclang"}) {
    unless_failing(
        [&] { paths.push_back(find_past_ccache(tool, environment("PATH"), search.watched)); });
  }
  for (const std::string& path : paths) {
    unless_failing([&] { add(identify_command({path}, {}, {})); });
  }
  installed.watched = std::move(search.watched);
  return installed;
}

} // namespace libcaps
