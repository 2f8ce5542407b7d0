// caps-reader: the process in which strangers' files are parsed. It is apart from caps-worker so
// that neither loads the other's libraries. Its descriptor 3 is a socket to its host, and its
// arguments are the catalogue's hash, the time limit and the targets whose kernels are wanted.
#include "config.hpp"
#include "readers/file_system.hpp"
#include "support/process.hpp"

#include <csignal>
#include <cstdio>
#include <sys/resource.h>
#include <unistd.h>

namespace {

using namespace libcaps;

// The parsers' own limits keep what is touched under 300 MB. This one counts untouched pages too.
constexpr rlim_t k_most_address_space = rlim_t{512} << 20;
constexpr Duration k_progress_interval{200};

void lower_limit(decltype(RLIMIT_CORE) resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(limit.rlim_max, most);
  setrlimit(resource, &limit);
}

void leave_on_bus_error(int /*signal*/) {
  constexpr std::string_view words = "the file shrank or failed while it was read\n";
  _exit(write(STDERR_FILENO, words.data(), words.size()) < 0 ? 2 : 1);
}

void serve(Duration time_limit, const Strings& kernel_targets) {
  ReaderChannel channel(Child::k_socket);
  Deadline next_sign = Clock::now();
  const Duration interval = std::min(k_progress_interval, time_limit / 4);
  const auto send = [&](ReaderMessage kind, std::string_view body) {
    if (channel.send(kind, body, k_never) != Transfer::done) {
      _exit(0); // the host is gone
    }
    if (kind != ReaderMessage::file) { // that may not have left yet
      next_sign = Clock::now() + interval;
    }
  };
  const Reading fresh{kernel_targets,
                      [&](const BinaryFile& file) { send(ReaderMessage::file, encode(file)); },
                      [&](std::string_view path) {
                        if (Clock::now() >= next_sign) {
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
  if (arguments.size() < 2) {
    throw Error(CAPS_BAD_INPUT, "caps-reader is a part of libcaps, and is not run by hand");
  }
  if (arguments[0] != k_catalogue_hash) {
    throw Error(CAPS_BAD_INPUT, "libcaps was upgraded while this program ran; restart the program");
  }
  lower_limit(RLIMIT_CORE, 0);
  if (!k_sanitized) { // a sanitizer's shadow memory counts against the limit
    lower_limit(RLIMIT_DATA, k_most_address_space);
  }
  (void)signal(SIGBUS, leave_on_bus_error);
  serve(Duration(parse_number(arguments[1]).value_or(0)), {arguments.begin() + 2, arguments.end()});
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
