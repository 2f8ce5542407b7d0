// Where exceptions become status codes.
#pragma once

#include "support/error.hpp"

namespace libcaps {

// Keeps the message for caps_last_error().
caps_status fail(caps_status status, const char* message) noexcept;

template <typename Action> caps_status guarded(Action action) noexcept {
  try {
    action();
    return CAPS_OK;
  } catch (const Error& error) {
    return fail(error.status(), error.what());
  } catch (const std::exception& error) {
    return fail(CAPS_SYSTEM_ERROR, error.what());
  }
}

template <typename T> T* required(T* pointer, const char* name) {
  if (pointer == nullptr) {
    throw Error(CAPS_BAD_INPUT, "the argument '{}' is NULL", name);
  }
  return pointer;
}

} // namespace libcaps
