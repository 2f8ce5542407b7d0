#include "support/shared_library.hpp"

#include <dlfcn.h>

namespace libcaps {

SharedLibrary::SharedLibrary(const std::string& path, caps_status status)
    : m_path(path), m_status(status), m_handle(dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
  if (m_handle == nullptr) {
    throw Error(status, "cannot load {}", dlerror());
  }
}

void* SharedLibrary::find(const char* name) const { return dlsym(m_handle, name); }

SharedLibrary::Function SharedLibrary::operator[](const char* name) const {
  void* address = find(name);
  if (address == nullptr) {
    throw Error(m_status, "{} lacks the function {}", m_path, name);
  }
  return {address};
}

} // namespace libcaps
