// The event loop, and the daemon's life: start, reload and stop.
#include "daemon.hpp"

#include "config.hpp"
#include "connections.hpp"
#include "listener.hpp"
#include "log.hpp"
#include "support/stall.hpp"
#include "warming.hpp"

#include <algorithm>
#include <csignal>
#include <systemd/sd-daemon.h>
#include <systemd/sd-event.h>

namespace capsd {
namespace {

using namespace std::chrono_literals;

constexpr Duration k_heartbeat_interval = 100ms;
constexpr Duration k_pause_before_idle_check = 1s;
constexpr Duration k_file_limit_at_start = 500ms;
constexpr Duration k_file_limit_on_loop = 200ms; // clients wait for 400
constexpr Duration k_grace_for_slow_readers = 1s;

void require(int result, const char* step) {
  if (result < 0) {
    throw Error(CAPS_SYSTEM_ERROR, "cannot {}: {}", step, errno_text(-result));
  }
}

uint64_t microseconds(Duration time) { return static_cast<uint64_t>(time.count()) * 1000; }

class Daemon {
public:
  explicit Daemon(const CommandLine& command_line)
      : m_command_line(command_line), m_settings(load_settings(command_line)),
        m_engine(std::make_shared<Engine>(
            Engine::Use::no_daemon,
            EngineSettings{m_settings.cache_folder, m_settings.cache_size})),
        m_toolchains(m_engine,
                     [this](const auto& session) {
                       m_warming.warm_keys(session);
                       m_warming.warm_builtins(session);
                     }),
        m_upkeep(m_toolchains), m_warming(m_engine, m_upkeep), m_service(m_toolchains),
        m_listener(m_settings.socket), m_connections(m_listener.take(), m_service, m_settings) {}

  ~Daemon() {
    m_warming.stop();
    m_upkeep.stop();
    sd_event_source_unref(m_timer);
    sd_event_unref(m_loop);
  }

  void run() {
    apply_settings();
    require_toolchain();
    m_upkeep.start();
    require(sd_event_default(&m_loop), "make an event loop");
    require(sd_event_add_io(m_loop, nullptr, m_connections.fd(), EPOLLIN, on<&Daemon::serve>, this),
            "watch the socket");
    require(sd_event_add_signal(m_loop, nullptr, SIGHUP, on<&Daemon::reload>, this),
            "catch SIGHUP");
    for (const int number : {SIGTERM, SIGINT}) {
      require(sd_event_add_signal(m_loop, nullptr, number, on<&Daemon::stop>, this),
              "catch signals");
    }
    require(sd_event_add_time_relative(m_loop, &m_timer, CLOCK_MONOTONIC, 0, 1000,
                                       on<&Daemon::tick>, this),
            "make a timer");
    require(sd_event_set_watchdog(m_loop, 1), "feed the watchdog");
    log(Level::info, fmt::format("capsd {} is listening on {}", k_version, m_listener.name()));
    sd_notify(0, "READY=1");
    require(sd_event_loop(m_loop), "run the event loop");
    log(Level::info, "stopped");
  }

private:
  // Fits any of sd-event's callbacks, whose last parameter is the user's.
  template <void (Daemon::*handler)(), typename... Parameters>
  static int on(sd_event_source* /*source*/, Parameters... parameters) {
    try {
      void* self = std::get<sizeof...(parameters) - 1>(std::tuple(parameters...));
      (static_cast<Daemon*>(self)->*handler)();
    } catch (const std::exception& error) {
      log(Level::error, error.what());
    }
    return 0;
  }

  // One that has stalled may come back, and must not hold up the start.
  void require_toolchain() {
    const FileTimeLimit limit(k_file_limit_at_start);
    m_toolchains.refresh();
    const Partial<Sessions> served = m_toolchains.current();
    if (!m_settings.toolchains.empty() && served.value.empty() &&
        std::ranges::count(served.errors, CAPS_TIMEOUT, &Error::status) == 0) {
      throw Error(CAPS_NO_TOOLCHAIN, "none of the listed toolchains can be used");
    }
  }

  void apply_settings() {
    set_log_level(m_settings.log_level);
    m_warming.configure(m_settings);
    m_engine->store()->set_limit(m_settings.cache_size);
    m_engine->workers().set_limits(m_settings.workers, m_settings.worker_idle);
    m_toolchains.serve(m_settings.toolchains);
    m_connections.calls().configure(m_settings.workers);
  }

  void serve() {
    m_connections.serve();
    m_upkeep.note_work();
    wake_by(Clock::now() +
            (m_connections.calls().is_idle() ? k_pause_before_idle_check : k_heartbeat_interval));
  }

  void wake_by(Deadline time) {
    if (time < m_next_tick) {
      m_next_tick = time;
      const Duration left = std::chrono::ceil<Duration>(time - Clock::now());
      sd_event_source_set_time_relative(m_timer, microseconds(std::max(left, 0ms)));
      sd_event_source_set_enabled(m_timer, SD_EVENT_ONESHOT);
    }
  }

  // With no call and no connection, nothing sets the timer again.
  void tick() {
    m_next_tick = k_never;
    m_connections.send_heartbeats();
    if (m_stop_deadline || !m_connections.calls().is_idle()) {
      wake_by(Clock::now() + k_heartbeat_interval);
    }
    if (m_stop_deadline) {
      finish_if_done();
    } else {
      wake_by(m_connections.close_idle());
    }
  }

  void reload() {
    sd_notify(0, "RELOADING=1");
    try {
      const FileTimeLimit limit(k_file_limit_on_loop);
      const Settings fresh = load_settings(m_command_line);
      if (fresh.socket != m_settings.socket || fresh.cache_folder != m_settings.cache_folder) {
        log(Level::warning, "a new socket or cacheDir takes a restart");
      }
      const bool has_new_targets = fresh.builtin_targets != m_settings.builtin_targets;
      m_settings = fresh;
      apply_settings();
      for (const auto& session : has_new_targets ? m_toolchains.known() : Sessions()) {
        m_warming.warm_builtins(session);
      }
      m_upkeep.refresh_soon();
      wake_by(Clock::now()); // idleSeconds may have changed
      m_service.set_problem("");
      log(Level::info, "reloaded");
    } catch (const Error& error) {
      m_service.set_problem(fmt::format("the settings were not reloaded: {}", error.what()));
      log(Level::error, fmt::format("not reloaded: {}", error.what()));
    }
    sd_notify(0, "READY=1");
  }

  void stop() {
    if (!m_stop_deadline) {
      sd_notify(0, "STOPPING=1");
      m_warming.cancel();
      m_listener.remove();
      m_connections.begin_stop();
      m_stop_deadline = Clock::now() + k_grace_for_slow_readers;
      m_connections.serve();
      wake_by(Clock::now() + k_heartbeat_interval);
      finish_if_done();
    }
  }

  void finish_if_done() {
    if (!m_connections.calls().is_idle()) {
      m_stop_deadline = Clock::now() + k_grace_for_slow_readers;
    } else if (m_service.connections == 0 || Clock::now() > m_stop_deadline) {
      sd_event_exit(m_loop, 0);
    }
  }

  const CommandLine& m_command_line;
  Settings m_settings;
  std::shared_ptr<Engine> m_engine;
  ServedToolchains m_toolchains;
  Upkeep m_upkeep;
  Warming m_warming;
  Service m_service;
  Listener m_listener;
  Connections m_connections;
  sd_event* m_loop = nullptr;
  sd_event_source* m_timer = nullptr;
  Deadline m_next_tick = k_never;
  std::optional<Deadline> m_stop_deadline;
};

} // namespace

void run_daemon(const CommandLine& command_line) {
  const FileTimeLimit limit(k_file_limit);
  if (command_line.only_checks) {
    load_settings(command_line);
  } else {
    Daemon(command_line).run();
  }
}

} // namespace capsd
