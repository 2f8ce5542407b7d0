// caps-reader: the process in which strangers' files are parsed. It is apart from caps-worker so
// that neither loads the other's libraries. Its own arguments are the time limit and the
// targets whose kernels are wanted.
#include "program.hpp"
#include "readers/file_system.hpp"
#include "support/process.hpp"

#include <csignal>
#include <unistd.h>

namespace {

using namespace libcaps;

// The parsers' own limits keep what is touched under 300 MB. This one counts untouched pages too.
constexpr rlim_t k_most_address_space = rlim_t{512} << 20;
constexpr Duration k_progress_interval{200};

void leave_on_bus_error(int /*signal*/) {
  constexpr std::string_view words = "the file shrank or failed while it was read\n";
  _exit(write(STDERR_FILENO, words.data(), words.size()) < 0 ? 2 : 1);
}

void serve(Duration time_limit, const Strings& kernel_targets) {
  ReaderChannel channel(Child::k_socket);
  Deadline next_progress = Clock::now();
  const Duration interval = std::min(k_progress_interval, time_limit / 4);
  const auto send = [&](ReaderMessage kind, std::string_view body) {
    if (channel.send(kind, body, k_never) != Transfer::done) {
      _exit(0); // the host is gone
    }
    if (kind != ReaderMessage::file) { // the channel may be holding that kind back
      next_progress = Clock::now() + interval;
    }
  };
  const Reading fresh{kernel_targets,
                      [&](const BinaryFile& file) { send(ReaderMessage::file, encode(file)); },
                      [&](std::string_view path) {
                        if (Clock::now() >= next_progress) {
                          send(ReaderMessage::progress, path);
                        }
                      }};
  ReaderMessage kind = ReaderMessage::jobs;
  for (std::string_view body; channel.receive(kind, body, k_never) == Transfer::done;) {
    for (const ReaderJob& job : decode_reader_jobs(body)) {
      try {
        send(ReaderMessage::done, encode(do_reader_job(job, fresh)));
      } catch (const Error& error) {
        send(ReaderMessage::failed, error.what());
      }
    }
  }
}

void run(const Strings& arguments) {
  check_host("caps-reader", arguments);
  lower_limit(RLIMIT_DATA, k_most_address_space);
  (void)signal(SIGBUS, leave_on_bus_error);
  serve(Duration(parse_number(arguments[1]).value_or(0)), {arguments.begin() + 2, arguments.end()});
}

} // namespace

int main(int argc, char** argv) { return run_program(argc, argv, run); }
