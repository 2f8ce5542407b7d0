#include "engine/store/store.hpp"

#include "support/stall.hpp"

#include <algorithm>
#include <mutex>
#include <pthread.h>
#include <sys/resource.h>

namespace libcaps {
namespace {

// To pass the cache by costs less than to wait longer for it.
constexpr Duration k_patience_for_cache{500};
constexpr size_t k_rows_per_millisecond = 10; // on the slowest file system that is worth using
constexpr size_t k_most_gathered_rows = 256;

// Another thread's large write may hold the lock for seconds, and a few answers take less time to
// work out again.
constexpr size_t k_most_entries_in_a_hurry = 16;
constexpr Duration k_patience_in_a_hurry{50};

// These serve every store of the process, and fork() takes them too. The first is for the files.
// The second is for what is only in memory, and is never held for long.
std::timed_mutex stores_mutex;
std::mutex gathering_mutex;

// It may not hold the lock, if it is for only a few entries.
std::unique_lock<std::timed_mutex> lock_for(size_t entries) {
  return entries > k_most_entries_in_a_hurry
             ? std::unique_lock(stores_mutex)
             : std::unique_lock(stores_mutex, k_patience_in_a_hurry);
}

void unlock_after_fork() {
  gathering_mutex.unlock();
  stores_mutex.unlock();
}

struct AllStores {
  std::vector<Store*> stores;

  // Alive while a thread is inside SQLite on a stalled file. It may hold a lock of that library,
  // so until it is back no store is used.
  std::weak_ptr<const std::string> stalled_folder;
};

AllStores& all_stores() {
  static auto* const all = new AllStores; // outlives the host's static handles
  return *all;
}

std::vector<Entry*> pointers_to(std::vector<Entry>& entries) {
  std::vector<Entry*> pointers(entries.size());
  std::ranges::transform(entries, pointers.begin(), [](Entry& entry) { return &entry; });
  return pointers;
}

} // namespace

Store::Store(std::string folder, uint64_t limit)
    : m_named_folder(std::move(folder)), m_limit(limit != 0 ? limit : cache_size_limit()) {
  // SQLite keeps its locks per process, so a child must not inherit an open connection.
  [[maybe_unused]] static const int registered =
      pthread_atfork(close_all_before_fork, unlock_after_fork, unlock_after_fork);
  const std::lock_guard lock(stores_mutex);
  all_stores().stores.push_back(this);
}

Store::~Store() {
  const std::lock_guard lock(stores_mutex);
  write_gathered();
  if (all_stores().stalled_folder.expired()) {
    m_file.reset();
  } else {
    std::ignore = m_file.release(); // closing it could wait for SQLite's lock
  }
  std::erase(all_stores().stores, this);
}

void Store::close_all_before_fork() {
  stores_mutex.lock();
  for (Store* store : all_stores().stores) {
    store->write_gathered();
    if (store->m_file && all_stores().stalled_folder.expired()) {
      store->m_file->close();
    }
  }
  gathering_mutex.lock();
}

bool Store::locate() {
  if (m_file) {
    return true;
  }
  try {
    const FileTimeLimit limit(k_patience_for_cache);
    if (m_location.folder.empty()) {
      m_location = locate_cache(m_named_folder);
    }
    // A write past this limit would kill the host with SIGXFSZ.
    if (rlimit size{}; getrlimit(RLIMIT_FSIZE, &size) == 0 && size.rlim_cur / 4 < m_limit) {
      throw Error(CAPS_SYSTEM_ERROR, "the limit on file size (ulimit -f) is too low for it");
    }
    prepare_cache_folder(m_location.folder);
    m_file = std::make_unique<CacheFile>(m_location.folder);
  } catch (const Error& error) {
    m_problem = error.what();
  }
  return m_file != nullptr;
}

// The action's result, or nothing if the cache is out of use. The action must own all that it uses.
// A file that could stall is open only while a FileThread uses it.
template <typename Action> auto Store::use(Duration patience, const Action& action) {
  std::optional<decltype(action(*m_file))> result;
  try {
    if (const auto stalled = all_stores().stalled_folder.lock()) {
      throw Error(CAPS_TIMEOUT, "{} has stalled", quote(*stalled));
    }
    if (locate() && !m_location.could_stall) {
      result = action(*m_file);
    } else if (m_file) {
      // Most stalls show here, before SQLite is entered.
      const FileTimeLimit limit(k_patience_for_cache);
      file_status(m_location.folder + "/caps.db");
      const auto folder = std::make_shared<const std::string>(m_location.folder);
      all_stores().stalled_folder = folder;
      result = on_file_thread(patience, [folder, action] {
        const FileStep step(*folder);
        CacheFile file(*folder);
        return action(file);
      });
    }
  } catch (const Error& error) {
    m_problem = error.what();
  }
  return result;
}

// The same for an action on entries, of which a FileThread gets copies.
template <typename Action> void Store::use_with(Entries entries, const Action& action) {
  if (!locate()) {
    return;
  }
  if (!m_location.could_stall) {
    use({}, [&](CacheFile& file) {
      action(file, entries);
      return true;
    });
    return;
  }
  const auto copies = std::make_shared<std::vector<Entry>>();
  std::ranges::transform(entries, std::back_inserter(*copies), [](Entry* entry) { return *entry; });
  if (use(k_patience_for_cache + Duration(entries.size() / k_rows_per_millisecond),
          [=](CacheFile& file) {
            action(file, pointers_to(*copies));
            return true;
          })) {
    for (size_t index = 0; index < entries.size(); ++index) {
      entries[index]->answer = std::move((*copies)[index].answer);
    }
  }
}

void Store::read(const std::string& scope, Entries entries) {
  if (const auto lock = lock_for(entries.size())) {
    use_with(entries, [scope](CacheFile& file, Entries own) { file.read(scope, own); });
  }
}

void Store::write(const std::string& scope, Entries entries) {
  if (const auto lock = lock_for(entries.size())) {
    write_now(scope, entries);
  } else {
    write_later(scope, entries);
  }
}

void Store::write_now(const std::string& scope, Entries entries) {
  use_with(entries, [scope, limit = m_limit.load()](CacheFile& file, Entries own) {
    file.write(scope, own, limit);
  });
}

void Store::count(const Counters& more) {
  std::unique_lock gathering(gathering_mutex);
  m_gathered.counters += more;
  const bool is_due = m_gathered.rows == 0;
  gathering.unlock();
  if (const auto lock = is_due ? lock_for(1) : std::unique_lock<std::timed_mutex>()) {
    write_gathered();
  }
}

void Store::write_later(const std::string& scope, Entries entries) {
  std::unique_lock gathering(gathering_mutex);
  std::ranges::transform(entries, std::back_inserter(m_gathered.by_scope[scope]),
                         [](const Entry* entry) { return *entry; });
  m_gathered.rows += entries.size();
  const bool is_due = m_gathered.rows >= k_most_gathered_rows;
  gathering.unlock();
  if (is_due && stores_mutex.try_lock()) {
    const std::lock_guard lock(stores_mutex, std::adopt_lock);
    write_gathered();
  }
}

void Store::write_gathered() {
  std::unique_lock gathering(gathering_mutex);
  Gathered gathered = std::exchange(m_gathered, {});
  gathering.unlock();
  for (auto& [scope, entries] : gathered.by_scope) {
    write_now(scope, pointers_to(entries));
  }
  if (gathered.counters != Counters()) {
    use(k_patience_for_cache * 2, [more = gathered.counters](const CacheFile& file) {
      return add_counters(file.folder(), more);
    });
  }
}

void Store::flush() {
  const std::lock_guard lock(stores_mutex);
  write_gathered();
  if (m_file && all_stores().stalled_folder.expired()) {
    m_file->checkpoint();
  }
}

Counters Store::counters() {
  const std::lock_guard lock(stores_mutex);
  write_gathered();
  const auto read = [](const CacheFile& file) { return read_activity(file.folder()).counters; };
  return use(k_patience_for_cache, read).value_or(Counters());
}

std::string Store::folder() {
  const std::lock_guard lock(stores_mutex);
  return use(k_patience_for_cache, [](const CacheFile& file) { return file.folder(); })
      .value_or("");
}

std::string Store::folder_for_locks() {
  const auto lock = lock_for(1);
  return lock && locate() && !m_location.could_stall ? m_location.folder : "";
}

api::CacheState Store::report(bool reads_all) {
  const auto lock = lock_for(reads_all ? SIZE_MAX : 1);
  if (!lock) {
    const std::lock_guard gathering(gathering_mutex);
    return m_last_report;
  }
  write_gathered();
  auto report = use(reads_all ? FileTimeLimit::current() : k_patience_for_cache,
                    [reads_all](CacheFile& file) { return file.report(reads_all); });
  if (!report) {
    report.emplace().problems.push_back("the cache cannot be used: " + m_problem);
  }
  report->path =
      (m_location.folder.empty() ? requested_cache_folder(m_named_folder) : m_location.folder) +
      "/caps.db";
  report->limit = static_cast<int64_t>(m_limit);
  if (!m_location.note.empty()) {
    report->notes.push_back(m_location.note);
  }
  const std::lock_guard gathering(gathering_mutex);
  return m_last_report = *report;
}

uint64_t Store::prune(Duration age, uint64_t size) {
  const std::lock_guard lock(stores_mutex);
  write_gathered();
  const auto removed =
      use(FileTimeLimit::current(), [age, size = std::min(size, m_limit.load())](CacheFile& file) {
        return file.prune(age, size);
      });
  if (!removed) {
    throw Error(CAPS_SYSTEM_ERROR, "cannot change the cache: {}", m_problem);
  }
  return *removed;
}

} // namespace libcaps
