#pragma once

#include "support/error.hpp"

namespace libcaps {

// A library loaded at run time and never unloaded. Only the worker loads any.
class SharedLibrary {
public:
  // Throws `status` if it cannot be loaded, or later lacks a function.
  SharedLibrary(const std::string& path, caps_status status);

  [[nodiscard]] void* find(const char* name) const;

  // Converts to a pointer to any function: `int (*f)(int) = library["f"];`.
  struct Function {
    void* address;
    template <typename T> operator T*() const { return reinterpret_cast<T*>(address); }
  };
  Function operator[](const char* name) const;

private:
  std::string m_path;
  caps_status m_status;
  void* m_handle;
};

} // namespace libcaps
