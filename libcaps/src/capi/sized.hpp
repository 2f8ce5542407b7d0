// The structs that start with their size, of which a caller may have an older or a newer form.
#pragma once

#include "capi/guard.hpp"

#include <algorithm>
#include <cstring>
#include <span>

namespace libcaps {

template <typename T> size_t checked_size(const T* given, const char* name) {
  constexpr size_t largest = 4096; // more is a size that was never set
  size_t size = 0;
  std::memcpy(&size, required(given, name), sizeof(size));
  if (size == 0 || size % alignof(T) != 0 || size > largest) {
    throw Error(CAPS_BAD_INPUT, "the member 'size' of '{}' is {}; set it to the struct's sizeof",
                name, size);
  }
  return size;
}

// What the caller's form lacks is zero. What only the caller's form has must be zero.
template <typename T> T read_sized(const T* given, const char* name) {
  const std::span bytes(reinterpret_cast<const char*>(given), checked_size(given, name));
  const size_t shared = std::min(bytes.size(), sizeof(T));
  if (std::ranges::any_of(bytes.subspan(shared), std::identity())) {
    throw Error(CAPS_BAD_INPUT, "'{}' sets a member that this version of libcaps does not have",
                name);
  }
  T value{};
  std::memcpy(&value, given, shared);
  return value;
}

// Fills what both forms have, and zeroes what only the caller's has.
template <typename T> void write_sized(T value, T* given, const char* name) {
  value.size = checked_size(given, name);
  std::memset(static_cast<void*>(given), 0, value.size);
  std::memcpy(given, &value, std::min(value.size, sizeof(T)));
}

} // namespace libcaps
