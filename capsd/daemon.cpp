// The event loop, and the daemon's life: start, reload, upkeep and stop.
#include "daemon.hpp"

#include "config.hpp"
#include "connections.hpp"
#include "engine/toolchain_provider.hpp"
#include "listener.hpp"
#include "log.hpp"
#include "queries/context.hpp"

#include <csignal>
#include <malloc.h>
#include <systemd/sd-daemon.h>
#include <systemd/sd-event.h>

namespace capsd {
namespace {

using namespace std::chrono_literals;

constexpr Duration k_heartbeat_interval = 100ms;
constexpr Duration k_upkeep_interval = 2s;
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
        m_toolchains(m_engine, [this](const auto& session) { warm(session); }),
        m_service(m_toolchains), m_listener(m_settings.socket),
        m_connections(m_listener.take(), m_service, m_settings) {}

  ~Daemon() {
    m_warms = false;
    m_is_stopping = true;
    m_upkeep.stop();
    m_warming.stop();
    sd_event_source_unref(m_heartbeat);
    sd_event_unref(m_loop);
  }

  void run() {
    apply_settings();
    if (!m_settings.toolchains.empty() && m_toolchains.current().empty()) {
      throw Error(CAPS_NO_TOOLCHAIN, "none of the listed toolchains can be used");
    }
    require(sd_event_default(&m_loop), "make an event loop");
    require(sd_event_add_io(m_loop, nullptr, m_connections.fd(), EPOLLIN, on<&Daemon::serve>, this),
            "watch the socket");
    require(sd_event_add_signal(m_loop, nullptr, SIGHUP, on<&Daemon::reload>, this),
            "catch SIGHUP");
    for (const int number : {SIGTERM, SIGINT}) {
      require(sd_event_add_signal(m_loop, nullptr, number, on<&Daemon::stop>, this),
              "catch signals");
    }
    require(sd_event_add_time_relative(m_loop, &m_heartbeat, CLOCK_MONOTONIC, 0, 1000,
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

  void apply_settings() {
    set_log_level(m_settings.log_level);
    m_warms = m_settings.warms;
    m_engine->store()->set_limit(m_settings.cache_size);
    m_engine->workers().set_limits(m_settings.workers, m_settings.worker_idle);
    m_connections.calls().set_workers(m_settings.workers);
    {
      const std::lock_guard lock(m_builtin_targets_mutex);
      m_builtin_targets = m_settings.builtin_targets;
    }
    m_toolchains.serve(m_settings.toolchains);
    m_connections.calls().forget_replies();
  }

  // A target at a time, so that a client who wants one shares that probe, and a stop is prompt.
  void warm(const std::shared_ptr<Session>& session) {
    m_warming.post([this, session] {
      try {
        Toolchains others(m_engine);
        ToolchainProvider provider(session, others);
        if (!m_warms || !session->toolchain().is_cacheable ||
            !provider.description().is_self_contained) {
          return;
        }
        for (const Target& target : provider.all_targets()) {
          if (!m_warms) {
            return;
          }
          (void)provider.values({&target, 1})[0].value();
        }
        log(Level::info, "warmed the cache for " + provider.path());
      } catch (const std::exception& error) {
        log(Level::warning, error.what());
      }
    });
    warm_builtins(session);
  }

  // They cost a second a target, so only the listed targets are warmed, whatever `warm` says.
  void warm_builtins(const std::shared_ptr<Session>& session) {
    m_warming.post([this, session] {
      std::unique_lock lock(m_builtin_targets_mutex);
      const Strings lists = m_builtin_targets;
      lock.unlock();
      try {
        Toolchains others(m_engine);
        Context context(others, std::make_shared<ToolchainProvider>(session, others));
        if (lists.empty() || !context.provider().compiler().description().is_self_contained) {
          return;
        }
        Provider& compiler = context.provider().compiler();
        const Strings names = compiler.builtin_names().names;
        for (const Target& target :
             context.targets_where(lists, [](const Target&) { return true; })) {
          if (m_is_stopping) {
            return;
          }
          if (compiler.description().knows(target.processor)) {
            compiler.builtins({&target, 1}, 0, names, true);
          }
        }
        log(Level::info, "warmed the builtins of " + compiler.path());
      } catch (const std::exception& error) {
        log(Level::warning, error.what());
      }
    });
  }

  void serve() {
    m_connections.serve();
    if (!m_ticks_quickly && !m_connections.calls().is_idle()) {
      schedule_tick();
    }
  }

  void schedule_tick() {
    m_ticks_quickly = m_stop_deadline || !m_connections.calls().is_idle();
    sd_event_source_set_time_relative(
        m_heartbeat, microseconds(m_ticks_quickly ? k_heartbeat_interval : k_upkeep_interval));
    sd_event_source_set_enabled(m_heartbeat, SD_EVENT_ONESHOT);
  }

  void tick() {
    schedule_tick();
    m_connections.send_heartbeats();
    if (m_stop_deadline) {
      finish_if_done();
    } else if (Clock::now() >= m_next_upkeep && !m_is_in_upkeep.exchange(true)) {
      m_next_upkeep = Clock::now() + k_upkeep_interval;
      m_connections.close_idle();
      m_upkeep.post([this] { keep_up(); });
    }
  }

  void keep_up() {
    try {
      m_toolchains.refresh();
      m_engine->workers().count();
      malloc_trim(0); // one large call must not set the daemon's size for good
    } catch (const std::exception& error) {
      log(Level::error, error.what());
    }
    m_is_in_upkeep = false;
  }

  void reload() {
    sd_notify(0, "RELOADING=1");
    try {
      const Settings fresh = load_settings(m_command_line);
      if (fresh.socket != m_settings.socket || fresh.cache_folder != m_settings.cache_folder) {
        log(Level::warning, "a new socket or cacheDir takes a restart");
      }
      const bool has_new_targets = fresh.builtin_targets != m_settings.builtin_targets;
      m_settings = fresh;
      apply_settings();
      for (const auto& session :
           has_new_targets ? m_toolchains.current() : ServedToolchains::Sessions()) {
        warm_builtins(session);
      }
      log(Level::info, "reloaded");
    } catch (const Error& error) {
      log(Level::error, fmt::format("not reloaded: {}", error.what()));
    }
    sd_notify(0, "READY=1");
  }

  void stop() {
    if (!m_stop_deadline) {
      sd_notify(0, "STOPPING=1");
      m_warms = false;
      m_is_stopping = true;
      m_listener.remove();
      m_connections.begin_stop();
      m_stop_deadline = Clock::now() + k_grace_for_slow_readers;
      m_connections.serve();
      schedule_tick();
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
  std::atomic<bool> m_warms = false;
  std::atomic<bool> m_is_stopping = false;
  std::mutex m_builtin_targets_mutex;
  Strings m_builtin_targets;
  std::atomic<bool> m_is_in_upkeep = false;
  Lane m_warming{1};
  Lane m_upkeep{1};
  std::shared_ptr<Engine> m_engine;
  ServedToolchains m_toolchains;
  Service m_service;
  Listener m_listener;
  Connections m_connections;
  sd_event* m_loop = nullptr;
  sd_event_source* m_heartbeat = nullptr;
  bool m_ticks_quickly = false;
  Deadline m_next_upkeep;
  std::optional<Deadline> m_stop_deadline;
};

} // namespace

void run_daemon(const CommandLine& command_line) { Daemon(command_line).run(); }

} // namespace capsd
