#include "log.hpp"

#include "support/text.hpp"

#include <array>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/sinks/systemd_sink.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>

namespace capsd {

void start_logging() {
  struct stat stream{};
  const bool is_journal =
      fstat(STDERR_FILENO, &stream) == 0 &&
      libcaps::environment("JOURNAL_STREAM") == fmt::format("{}:{}", stream.st_dev, stream.st_ino);
  spdlog::set_default_logger(is_journal ? spdlog::systemd_logger_mt("capsd")
                                        : spdlog::stderr_logger_mt("capsd"));
}

void set_log_level(const std::string& name) { spdlog::set_level(spdlog::level::from_str(name)); }

void log(Level level, const std::string& message) {
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                              spdlog::level::err};
  spdlog::log(levels.at(static_cast<size_t>(level)), "{}", libcaps::printable(message));
}

} // namespace capsd
