// What caps-worker and caps-reader share. Each is started by libcaps with a socket to that host as
// its descriptor 3, and with the catalogue's hash as its first argument.
#pragma once

#include "support/text.hpp"

#include <sys/resource.h>

namespace libcaps {

// Calls `run` with the arguments, and returns the exit status. An error is printed for the host.
int run_program(int argc, char** argv, void (*run)(const Strings&));

// Throws unless a libcaps of this very build started the program.
void check_host(std::string_view program, const Strings& arguments);

void lower_limit(decltype(RLIMIT_CORE) resource, rlim_t most);

} // namespace libcaps
