#include "program.hpp"

#include "catalogue/tables.hpp"
#include "config.hpp"
#include "support/error.hpp"
#include "support/process.hpp"

#include <algorithm>
#include <cstdio>
#include <fcntl.h>

namespace libcaps {

int run_program(int argc, char** argv, void (*run)(const Strings&)) {
  lower_limit(RLIMIT_CORE, 0);
  try {
    run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    (void)fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}

void check_host(std::string_view program, const Strings& arguments) {
  if (arguments.size() < 2 || fcntl(Child::k_socket, F_SETFD, FD_CLOEXEC) != 0) {
    throw Error(CAPS_BAD_INPUT, "{} is a part of libcaps, and is not run by hand", program);
  }
  if (arguments[0] != k_catalogue_hash) {
    throw Error(CAPS_BAD_INPUT, "libcaps was upgraded while this program ran; restart the program");
  }
}

void lower_limit(decltype(RLIMIT_CORE) resource, rlim_t most) {
  if (k_sanitized && resource == RLIMIT_DATA) {
    return; // a sanitizer's shadow memory would count against it
  }
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(limit.rlim_max, most);
  setrlimit(resource, &limit);
}

} // namespace libcaps
