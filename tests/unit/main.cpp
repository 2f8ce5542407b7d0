#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#define DOCTEST_CONFIG_NO_POSIX_SIGNALS // a test checks that nobody installs a handler
#include <doctest/doctest.h>
