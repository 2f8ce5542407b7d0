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

// One lock for every store of the process, which fork() takes too.
std::mutex stores_mutex;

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
  [[maybe_unused]] static const int registered = pthread_atfork(
      close_all_before_fork, [] { stores_mutex.unlock(); }, [] { stores_mutex.unlock(); });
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
template <typename Action> auto Store::use(Duration patience, Action action) {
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
template <typename Action> void Store::use_with(Entries entries, Action action) {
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
  const std::lock_guard lock(stores_mutex);
  use_with(entries, [scope](CacheFile& file, Entries own) { file.read(scope, own); });
}

void Store::write(const std::string& scope, Entries entries) {
  const std::lock_guard lock(stores_mutex);
  write_now(scope, entries);
}

void Store::write_now(const std::string& scope, Entries entries) {
  use_with(entries, [scope, limit = m_limit](CacheFile& file, Entries own) {
    file.write(scope, own, limit);
  });
}

void Store::count(const Counters& more) {
  const std::lock_guard lock(stores_mutex);
  m_gathered_counters += more;
  if (m_gathered_rows == 0) {
    write_gathered();
  }
}

void Store::write_later(const std::string& scope, Entries entries) {
  const std::lock_guard lock(stores_mutex);
  std::ranges::transform(entries, std::back_inserter(m_gathered[scope]),
                         [](const Entry* entry) { return *entry; });
  m_gathered_rows += entries.size();
  if (m_gathered_rows >= k_most_gathered_rows) {
    write_gathered();
  }
}

void Store::write_gathered() {
  for (auto& [scope, entries] : std::exchange(m_gathered, {})) {
    write_now(scope, pointers_to(entries));
  }
  m_gathered_rows = 0;
  if (const Counters more = std::exchange(m_gathered_counters, {}); more != Counters()) {
    use(k_patience_for_cache * 2,
        [more](const CacheFile& file) { return add_counters(file.folder(), more); });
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
  const std::lock_guard lock(stores_mutex);
  return locate() && !m_location.could_stall ? m_location.folder : "";
}

api::CacheState Store::report(bool reads_all) {
  const std::lock_guard lock(stores_mutex);
  write_gathered();
  auto report = use(reads_all ? FileTimeLimit::current() : k_patience_for_cache,
                    [reads_all](CacheFile& file) { return file.report(reads_all); });
  if (!report) {
    report.emplace().problems.push_back("the cache cannot be used: " + m_problem);
    report->answers = report->scopes = reads_all ? std::optional<int64_t>(0) : std::nullopt;
  }
  report->path =
      (m_location.folder.empty() ? requested_cache_folder(m_named_folder) : m_location.folder) +
      "/caps.db";
  report->limit = static_cast<int64_t>(m_limit);
  if (!m_location.note.empty()) {
    report->notes.push_back(m_location.note);
  }
  return *report;
}

uint64_t Store::prune(Duration age, uint64_t size) {
  const std::lock_guard lock(stores_mutex);
  write_gathered();
  const auto removed =
      use(FileTimeLimit::current(),
          [age, size = std::min(size, m_limit)](CacheFile& file) { return file.prune(age, size); });
  if (!removed) {
    throw Error(CAPS_SYSTEM_ERROR, "cannot change the cache: {}", m_problem);
  }
  return *removed;
}

void Store::set_limit(uint64_t limit) {
  const std::lock_guard lock(stores_mutex);
  m_limit = limit;
}

} // namespace libcaps
