// SQLite refers to libm for SQL's math functions, which no statement of ours uses, and libstdc++
// for the rounding mode. Loading it takes a twelfth of a cached answer, so these load it only if
// they are called. A function that is missing here makes the linker add the library, as it
// otherwise would.
#include "support/shared_library.hpp"

#include <gnu/lib-names.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameter lists
#define LAZY(Result, name, parameters, arguments)                                                  \
  Result lazy_##name parameters asm(#name);                                                        \
  Result lazy_##name parameters {                                                                  \
    static Result(*const real) parameters =                                                        \
        libcaps::SharedLibrary(LIBM_SO, CAPS_SYSTEM_ERROR)[#name];                                 \
    return real arguments;                                                                         \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define UNARY(name) LAZY(double, name, (double x), (x))
#define BINARY(name) LAZY(double, name, (double x, double y), (x, y))

// clang-format off
UNARY(acos) UNARY(acosh) UNARY(asin) UNARY(asinh) UNARY(atan) UNARY(atanh) BINARY(atan2)
UNARY(cos) UNARY(cosh) UNARY(sin) UNARY(sinh) UNARY(tan) UNARY(tanh)
UNARY(exp) UNARY(log) UNARY(log2) UNARY(log10) BINARY(pow) UNARY(sqrt)
BINARY(fmod) UNARY(trunc)
LAZY(int, fegetround, (), ()) LAZY(int, fesetround, (int mode), (mode))
