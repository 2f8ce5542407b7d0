#include "daemon.hpp"
#include "log.hpp"
#include "support/error.hpp"

#include <csignal>
#include <sys/resource.h>

int main(int argc, char** argv) {
  using namespace capsd;
  // Before any thread starts, so that only the event loop gets these.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGHUP, SIGTERM, SIGINT, SIGPIPE}) {
    sigaddset(&signals, number);
  }
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  try {
    start_logging();
    run_daemon(parse_command_line(argc, argv));
    return 0;
  } catch (const Error& error) {
    log(Level::error, error.what());
    return severity(error.status());
  } catch (const std::exception& error) {
    log(Level::error, error.what());
    return severity(CAPS_SYSTEM_ERROR);
  }
}
