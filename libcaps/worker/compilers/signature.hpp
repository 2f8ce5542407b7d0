// A builtin's type, read from clang's dump and written back as HIP.
#pragma once

#include "support/text.hpp"

namespace libcaps {

// Defines vec<T, N> and ext_vec<T, N>, in which the types below are written.
inline constexpr std::string_view k_vector_aliases =
    "template <class T, int N> using vec = T __attribute__((vector_size(N * sizeof(T))));\n"
    "template <class T, int N> using ext_vec = T __attribute__((ext_vector_type(N)));\n";

struct Signature {
  std::string result;
  Strings parameters;
  bool is_variadic = false;

  // Nothing if the text is no function's type.
  static std::optional<Signature> parse(std::string_view dumped);

  // Such as "vec<float, 4> (float, __shared__ int*)".
  [[nodiscard]] std::string text() const;
};

bool is_integer_type(std::string_view type);

// HIP's pointers are generic, and clang converts them to the space that a builtin wants.
std::string without_address_space(std::string type);

} // namespace libcaps
