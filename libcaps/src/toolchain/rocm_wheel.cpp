#include "toolchain/rocm_wheel.hpp"

#include "support/file.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr size_t k_largest_console_script = 1024;
constexpr size_t k_largest_stub = 49152;

} // namespace

Strings wheel_prefixes(const std::string& python_prefix, WatchedPaths& watched) {
  // The core package brings this script. Looking for it first spares most prefixes a listing.
  if (!watched.watch(python_prefix + "/bin/hipcc").exists()) {
    return {};
  }
  Strings prefixes;
  std::vector<FileStamp> seen; // conda links python3.1 to python3.10
  watched.watch(python_prefix + "/lib");
  Strings names = list_folder(python_prefix + "/lib");
  std::erase_if(names, [](const std::string& name) { return !name.starts_with("python3"); });
  std::ranges::sort(names, std::greater());
  for (const std::string& python : names) {
    for (const char* packages : {"site-packages", "dist-packages"}) {
      std::string core =
          fmt::format("{}/lib/{}/{}/_rocm_sdk_core", python_prefix, python, packages);
      if (const FileStamp stamp = watched.watch(core);
          stamp.exists() && std::ranges::count(seen, stamp) == 0) {
        seen.push_back(stamp);
        prefixes.push_back(std::move(core));
      }
    }
  }
  return prefixes;
}

std::string wheel_script_target(const std::string& real, WatchedPaths& watched) {
  const std::string_view name = base_name(real);
  std::string text;
  if ((name != "hipcc" && name != "amdclang" && name != "amdclang++") ||
      read_file(real, text, k_largest_console_script) != 0 || !text.starts_with("#!") ||
      !contains(text, "\nfrom rocm_sdk_core._cli import ") || contains(text, "environ")) {
    return "";
  }
  // Python looks in PYTHONPATH before the script's own environment.
  Strings prefixes;
  const std::string python_path = watched.variable("PYTHONPATH").value_or("");
  for (const std::string_view folder : split(python_path, ":")) {
    if (std::string core = fmt::format("{}/_rocm_sdk_core", folder);
        prefixes.empty() && watched.watch(core).exists()) {
      prefixes.push_back(std::move(core));
    }
  }
  if (prefixes.empty()) {
    prefixes = wheel_prefixes(folder_of(folder_of(real)), watched);
  }
  if (prefixes.size() != 1) {
    return "";
  }
  // The script prefers the devel package, which is unpacked on first use into links to the core.
  const std::string tool = fmt::format("{}/{}", name == "hipcc" ? "bin" : "lib/llvm/bin", name);
  std::string devel = fmt::format("{}/_rocm_sdk_devel/{}", folder_of(prefixes[0]), tool);
  return watched.watch(devel).exists() ? devel : fmt::format("{}/{}", prefixes[0], tool);
}

std::string wheel_stub_target(const std::string& real, const FileStamp& stamp) {
  std::string bytes;
  if (stamp.size() > k_largest_stub || !contains(base_name(real), "clang") ||
      read_file(real, bytes, k_largest_stub) != 0 || bytes.starts_with("#!") ||
      !contains(bytes, "could not find path component of main program")) {
    return "";
  }
  // The link's text is the first of the stub's constants, just before its messages.
  const size_t messages = std::min(bytes.find("/proc/self/exe"), bytes.find("could not "));
  const auto constants = split(std::string_view(bytes).substr(0, messages), {"\0", 1});
  const std::string_view link = constants.empty() ? "" : constants.back();
  return contains(base_name(link), "clang") || base_name(link) == "amdllvm"
             ? fmt::format("{}/{}", folder_of(real), link)
             : "";
}

} // namespace libcaps
