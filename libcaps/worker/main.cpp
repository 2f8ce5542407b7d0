// The process in which toolchains and GPU libraries run, so that their crashes, hangs, symbols and
// signal handlers stay out of libcaps's host.
#include "gpu_libraries.hpp"
#include "job_server.hpp"
#include "program.hpp"
#include "support/scratch.hpp"
#include "tarball.hpp"

namespace {

using namespace libcaps;

constexpr rlim_t k_most_memory = rlim_t{2} << 30;
constexpr rlim_t k_largest_file = rlim_t{256} << 20;

void run(const Strings& arguments) {
  if (arguments.size() == 2 && arguments[0] == "sweep") {
    sweep_scratch_folders(arguments[1]);
    return;
  }
  check_host("caps-worker", arguments);
  lower_limit(RLIMIT_FSIZE, k_largest_file);
  if (arguments[1] == "libarchive") {
    serve_tarball();
    return;
  }
  if (arguments[1] != "assemble") {
    report_gpus(arguments[1]);
  }
  lower_limit(RLIMIT_DATA, k_most_memory);
  serve_jobs(arguments.at(2), arguments.at(3), Duration(parse_number(arguments.at(4)).value_or(0)));
}

} // namespace

int main(int argc, char** argv) { return run_program(argc, argv, run); }
