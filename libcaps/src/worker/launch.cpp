#include "worker/launch.hpp"

#include "catalogue/tables.hpp"
#include "config.hpp"
#include "support/error.hpp"

#include <charconv>
#include <climits>
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

namespace libcaps {
namespace {

// The library, or the program that holds it statically.
std::string own_module() {
  Dl_info info{};
  link_map* module = nullptr;
  dladdr1(&k_catalogue_hash, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP);
  const bool is_program = module == nullptr || module->l_name[0] == '\0';
  if (is_program || module->l_name[0] == '/') {
    return real_path(is_program ? "/proc/self/exe" : module->l_name);
  }
  // The host may have left the folder that the relative name started from.
  std::array<char, PATH_MAX> origin{};
  dlinfo(module, RTLD_DI_ORIGIN, origin.data());
  return real_path(concat(origin.data(), "/", base_name(module->l_name)));
}

std::string worker_path() {
  const std::string folder = folder_of(own_module());
  for (const char* relative : k_worker_places) {
    if (std::string path = concat(folder, "/", relative); access(path.c_str(), X_OK) == 0) {
      return path;
    }
  }
  return k_installed_worker;
}

} // namespace

std::unique_ptr<Child> launch_worker(const Strings& arguments, const Strings& variables) {
  Strings command{worker_path(), std::string(k_catalogue_hash)};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const std::string search_path = environment("PATH"); // for wrapper scripts
  Strings clean{"CLANG_NO_DEFAULT_CONFIG=1", "AMD_COMGR_CACHE=0", "TMPDIR=" + temporary_folder(),
                "PATH=" + (search_path.empty() ? "/usr/bin:/bin" : search_path)};
  clean.insert(clean.end(), variables.begin(), variables.end());
  return std::make_unique<Child>(command, clean);
}

Duration time_limit() {
  const std::string text = environment("CAPS_TIMEOUT");
  double seconds = 10;
  const char* end = text.data() + text.size();
  if (!text.empty() &&
      (std::from_chars(text.data(), end, seconds).ptr != end || !(seconds > 0 && seconds < 1e6))) {
    throw Error(CAPS_BAD_INPUT, "CAPS_TIMEOUT is ", quote(text), ", not a number of seconds");
  }
  return std::chrono::ceil<Duration>(std::chrono::duration<double>(seconds));
}

} // namespace libcaps
