// The process in which toolchains and GPU libraries run, so that their crashes, hangs, symbols and
// signal handlers stay out of libcaps's host. Its descriptor 3 is a socket to that host.
#include "catalogue/tables.hpp"
#include "config.hpp"
#include "gpu_libraries.hpp"
#include "job_server.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"
#include "tarball.hpp"

#include <algorithm>
#include <cstdio>
#include <fcntl.h>
#include <sys/resource.h>

namespace {

using namespace libcaps;

constexpr rlim_t k_most_memory = rlim_t{2} << 30;
constexpr rlim_t k_largest_file = rlim_t{256} << 20;

void lower_limit(decltype(RLIMIT_CORE) resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(limit.rlim_max, most);
  setrlimit(resource, &limit);
}

void run(const Strings& arguments) {
  if (arguments.size() == 2 && arguments[0] == "sweep") {
    sweep_scratch_folders(arguments[1]);
    return;
  }
  if (arguments.size() < 2 || fcntl(Child::k_socket, F_SETFD, FD_CLOEXEC) != 0) {
    throw Error(CAPS_BAD_INPUT, "caps-worker is a part of libcaps, and is not run by hand");
  }
  if (arguments[0] != k_catalogue_hash) {
    throw Error(CAPS_BAD_INPUT, "libcaps was upgraded while this program ran; restart the program");
  }
  lower_limit(RLIMIT_CORE, 0);
  lower_limit(RLIMIT_FSIZE, k_largest_file);
  if (arguments[1] == "libarchive") {
    serve_tarball();
    return;
  }
  if (arguments[1] != "assemble") {
    report_gpus(arguments[1]);
  }
  if (!k_sanitized) { // a sanitizer's shadow memory counts against the limit
    lower_limit(RLIMIT_DATA, k_most_memory);
  }
  serve_jobs(arguments.at(2), arguments.at(3), Duration(parse_number(arguments.at(4)).value_or(0)));
}

} // namespace

int main(int argc, char** argv) {
  try {
    run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    (void)fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
