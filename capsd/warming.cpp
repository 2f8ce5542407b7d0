#include "warming.hpp"

#include "engine/toolchain_provider.hpp"
#include "log.hpp"
#include "support/stall.hpp"

namespace capsd {

void Warming::configure(const Settings& settings) {
  m_warms_keys = settings.warms;
  const std::lock_guard lock(m_mutex);
  m_builtin_targets = settings.builtin_targets;
}

void Warming::stop() {
  cancel();
  m_lane.stop();
}

void Warming::post(const std::shared_ptr<Session>& session, std::function<void(Context&)> task) {
  m_lane.post({}, [this, session, task = std::move(task)] {
    try {
      const FileTimeLimit limit(k_file_limit);
      Toolchains others(m_engine);
      Context context(others, std::make_shared<ToolchainProvider>(session, others));
      if (!m_is_cancelled && session->toolchain().is_cacheable) {
        task(context);
      }
    } catch (const std::exception& error) {
      log(Level::warning, error.what());
    }
    m_upkeep.note_work();
  });
}

void Warming::warm_keys(const std::shared_ptr<Session>& session) {
  post(session, [this](Context& context) {
    Provider& provider = context.provider();
    if (!m_warms_keys || !provider.description().is_self_contained) {
      return;
    }
    for (const Target& target : provider.all_targets()) {
      if (m_is_cancelled || !m_warms_keys) {
        return;
      }
      (void)provider.values({&target, 1})[0].value();
    }
    log(Level::info, "warmed the cache for " + provider.path());
  });
}

void Warming::warm_builtins(const std::shared_ptr<Session>& session) {
  post(session, [this](Context& context) {
    std::unique_lock lock(m_mutex);
    const Strings lists = m_builtin_targets;
    lock.unlock();
    if (lists.empty() || !context.provider().compiler().description().is_self_contained) {
      return;
    }
    Provider& compiler = context.provider().compiler();
    const Strings names = compiler.builtin_names().names;
    for (const Target& target : context.targets_where(lists, [](const Target&) { return true; })) {
      if (m_is_cancelled) {
        return;
      }
      if (compiler.description().knows(target.processor)) {
        compiler.builtins({&target, 1}, 0, names, true);
      }
    }
    log(Level::info, "warmed the builtins of " + compiler.path());
  });
}

} // namespace capsd
