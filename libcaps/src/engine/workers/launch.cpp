#include "engine/workers/launch.hpp"

#include "catalogue/tables.hpp"
#include "config.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"

#include <climits>
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

namespace libcaps {
namespace {

// The loader is asked for the folder, because the library's name may be relative to a working
// folder that the host has since left.
std::string path_of(link_map& library) {
  std::array<char, PATH_MAX> origin{};
  dlinfo(&library, RTLD_DI_ORIGIN, origin.data());
  return fmt::format("{}/{}", origin.data(), base_name(library.l_name));
}

// Finds the worker relative to this library, or to the program that links it statically. Its places
// in a wheel and in a build tree are tried first, because from there the relative path of an
// installed worker may lead to a folder that anyone can write to.
std::string worker_path() {
  Dl_info info{};
  link_map* module = nullptr;
  dladdr1(&k_catalogue_hash, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP);
  const bool is_program = module == nullptr || module->l_name[0] == '\0';
  const std::string folder = folder_of(real_path(is_program ? "/proc/self/exe" : path_of(*module)));
  for (const char* relative : {"caps-worker", "libcaps-worker", "../libcaps/caps-worker",
                               is_program ? k_worker_from_program : k_worker_from_library}) {
    std::string path = fmt::format("{}/{}", folder, relative);
    if (folder.starts_with('/') && access_error(path, X_OK) == 0) {
      return path;
    }
  }
  return k_installed_worker;
}

std::unique_ptr<Child> launch_program(const std::string& path, const Strings& arguments,
                                      const Strings& variables) {
  Strings command{path, std::string(k_catalogue_hash)};
  append(command, arguments);
  const std::string search_path = environment("PATH"); // for wrapper scripts
  Strings clean{"CLANG_NO_DEFAULT_CONFIG=1", "AMD_COMGR_CACHE=0", "TMPDIR=" + temporary_folder(),
                "PATH=" + (search_path.empty() ? "/usr/bin:/bin" : search_path)};
  append(clean, variables);
  return std::make_unique<Child>(command, clean);
}

} // namespace

std::unique_ptr<Child> launch_worker(const Strings& arguments, const Strings& variables) {
  return launch_program(worker_path(), arguments, variables);
}

std::unique_ptr<Child> launch_reader(const Strings& arguments) {
  const std::string worker = worker_path();
  return launch_program(worker.substr(0, worker.rfind('-')) + "-reader", arguments, {});
}

} // namespace libcaps
