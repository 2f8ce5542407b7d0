#pragma once

#include "support/error.hpp"

namespace libcaps {

// A library that is loaded at run time and never unloaded. The library itself must load none into
// its host.
class SharedLibrary {
public:
  // Throws `status` if it cannot be loaded, or later lacks a function.
  SharedLibrary(const std::string& path, caps_status status);

  // Null if the library lacks the symbol.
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

// Declares a member that points to a vendor's function, with the name and type that the vendor's
// header gives it. The struct's first member must be a SharedLibrary called `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name
#define CAPS_IMPORT(function) decltype(&::function) function = library[#function]

} // namespace libcaps
