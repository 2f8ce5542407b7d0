#include "engine/store/store.hpp"

#include "store_schema.hpp"
#include "support/hash.hpp"

#include <algorithm>
#include <ctime>
#include <fcntl.h>
#include <mutex>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

namespace libcaps {
namespace {

constexpr int64_t k_format = 1;
constexpr off_t k_smallest_log_index = 32768;
constexpr size_t k_rows_per_checkpoint = 16;
constexpr int64_t k_touch_interval = 60000;   // ms; marking every read would make each a write
constexpr int64_t k_trouble_shown_for = 3600; // seconds

// One lock for every store of the process, which fork() takes too.
std::mutex stores_mutex;

std::vector<Store*>& all_stores() {
  static auto* const stores = new std::vector<Store*>; // outlives the host's static handles
  return *stores;
}

int64_t unix_milliseconds() {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now().time_since_epoch()).count();
}

// Each with its row's id. In that order a large batch visits each page once.
std::vector<std::pair<int64_t, Entry*>> in_row_order(std::string_view scope,
                                                     std::span<Entry* const> entries) {
  std::vector<std::pair<int64_t, Entry*>> rows;
  rows.reserve(entries.size());
  for (Entry* entry : entries) {
    rows.emplace_back(checksum(entry->key, checksum(scope)), entry);
  }
  std::ranges::sort(rows);
  return rows;
}

int64_t row_checksum(int64_t id, std::string_view answer) {
  return static_cast<int64_t>(checksum(answer, static_cast<uint64_t>(id)));
}

uint64_t bytes_in(Database& database) {
  const int64_t pages =
      database.number("PRAGMA page_count") - database.number("PRAGMA freelist_count");
  return static_cast<uint64_t>(pages * database.number("PRAGMA page_size"));
}

void evict_down_to(Database& database, uint64_t size) {
  while (bytes_in(database) > size && database.number("SELECT 1 FROM answers") != 0) {
    database.execute("DELETE FROM answers WHERE id IN (SELECT id FROM answers "
                     "ORDER BY used LIMIT (SELECT count(*) / 4 + 1 FROM answers))");
  }
}

// With no syncing a power cut may damage the file. That costs a rebuild, and saves every writer a
// wait for the disk.
void begin_writing(Database& database) {
  database.execute("PRAGMA synchronous = OFF; BEGIN IMMEDIATE");
}

} // namespace

Store::Store(std::string folder, uint64_t limit)
    : m_named_folder(std::move(folder)), m_limit(limit != 0 ? limit : cache_size_limit()) {
  // SQLite keeps its locks per process, so a child must not inherit an open connection.
  [[maybe_unused]] static const int registered = pthread_atfork(
      close_all_before_fork, [] { stores_mutex.unlock(); }, [] { stores_mutex.unlock(); });
  const std::lock_guard lock(stores_mutex);
  all_stores().push_back(this);
}

Store::~Store() {
  const std::lock_guard lock(stores_mutex);
  checkpoint();
  m_database.reset();
  std::erase(all_stores(), this);
}

void Store::close_all_before_fork() {
  stores_mutex.lock();
  for (Store* store : all_stores()) {
    store->m_database.reset();
  }
}

bool Store::locate() {
  try {
    if (m_location.folder.empty()) {
      m_location = locate_cache(m_named_folder);
    }
    if (!m_is_located) {
      // A write past this limit would kill the host with SIGXFSZ.
      if (rlimit size{}; getrlimit(RLIMIT_FSIZE, &size) == 0 && size.rlim_cur / 4 < m_limit) {
        throw Error(CAPS_SYSTEM_ERROR, "the limit on file size (ulimit -f) is too low for it");
      }
      prepare_cache_folder(m_location.folder);
      m_is_located = true;
    }
  } catch (const Error& error) {
    m_problem = error.what();
  }
  return m_is_located;
}

// SQLite maps this file, so if someone has cut it, using the connection gives the host SIGBUS.
bool Store::has_whole_index() const {
  struct stat index{};
  return stat((path() + "-shm").c_str(), &index) == 0 && index.st_size >= k_smallest_log_index;
}

// False if there is nothing to open.
bool Store::open(Need need) {
  struct stat status{};
  const bool exists = stat(path().c_str(), &status) == 0;
  if (m_database && exists && status.st_ino == m_inode && has_whole_index() &&
      m_database->number("PRAGMA user_version") == k_format) { // a newer libcaps may have come
    return true;
  }
  m_database.reset();
  if (!exists) {
    if (need == Need::existing) {
      return false;
    }
    prepare_cache_folder(m_location.folder);
    // SQLite would let everyone read it. O_EXCL, since closing a file drops SQLite's locks on it.
    const Fd made(::open(path().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if ((!made && errno != EEXIST) || stat(path().c_str(), &status) != 0) {
      throw Error(CAPS_SYSTEM_ERROR, "cannot make it: {}", errno_text(errno));
    }
  }
  if (!S_ISREG(status.st_mode) || !is_private(status)) {
    throw Error(CAPS_SYSTEM_ERROR, "it is not a private regular file");
  }
  auto database = std::make_unique<Database>(path());
  const int64_t format = database->number("PRAGMA user_version");
  if (format > k_format) {
    throw Error(CAPS_SYSTEM_ERROR, "a newer libcaps wrote it (format {}), so it is left untouched",
                format);
  }
  if (format != k_format) {
    if (need == Need::existing) {
      return false;
    }
    database->execute("PRAGMA synchronous = OFF; PRAGMA auto_vacuum = FULL;"
                      "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE");
    database->execute(k_store_schema);
    database->execute("COMMIT");
  }
  m_database = std::move(database);
  m_inode = status.st_ino;
  return true;
}

void Store::attempt(Need need, const std::function<void(Database&)>& action) {
  m_problem.clear();
  try {
    if (locate() && open(need)) {
      action(*m_database);
    }
  } catch (const SqliteError& error) {
    recover(error);
    note_trouble(m_location.folder, m_problem); // for `status`, which is another process
  } catch (const Error& error) {
    m_problem = error.what();
  }
}

void Store::commit(size_t rows) {
  m_database->execute("COMMIT");
  m_rows_in_log += rows;
  if (m_rows_in_log >= k_rows_per_checkpoint) { // a host may never close its handle
    checkpoint();
  }
}

void Store::checkpoint() {
  if (m_database && std::exchange(m_rows_in_log, 0) > 0 && has_whole_index()) {
    m_database->checkpoint();
  }
}

void Store::flush() {
  const std::lock_guard lock(stores_mutex);
  checkpoint();
}

void Store::recover(const SqliteError& error) {
  m_database.reset(); // which also rolls back
  m_problem = error.what();
  if (error.is_corruption()) {
    try {
      Database(path()).wipe();
      m_problem = fmt::format("it was corrupt ({}) and has been emptied", error.what());
    } catch (const Error& second) {
      m_problem =
          fmt::format("it is corrupt ({}) and cannot be emptied: {}", error.what(), second.what());
    }
  }
}

size_t Store::read(const std::string& scope, std::span<Entry* const> entries) {
  const std::lock_guard lock(stores_mutex);
  size_t found = 0;
  attempt(Need::existing, [&](Database& database) {
    const int64_t now = unix_milliseconds();
    std::vector<int64_t> aged;
    Statement select = database.prepare(
        "SELECT answer, checksum, used FROM answers WHERE id = ? AND scope = ? AND question = ?");
    database.execute(entries.size() > 2 ? "BEGIN" : "");
    for (const auto& [id, entry] : in_row_order(scope, entries)) {
      if (select.with(id, scope, entry->key).step() &&
          select.number(1) == row_checksum(id, select.text(0))) {
        entry->answer = select.text(0);
        ++found;
        if (select.number(2) < now - k_touch_interval) {
          aged.push_back(id);
        }
      }
    }
    select.reset();
    database.execute(entries.size() > 2 ? "COMMIT" : "");
    if (!aged.empty()) {
      begin_writing(database);
      Statement touch = database.prepare("UPDATE answers SET used = ? WHERE id = ?");
      for (const int64_t id : aged) {
        touch.with(now, id).step();
      }
      commit(aged.size());
    }
  });
  return found;
}

void Store::write(const std::string& scope, std::span<Entry* const> entries) {
  const std::lock_guard lock(stores_mutex);
  attempt(Need::created, [&](Database& database) {
    const int64_t now = unix_milliseconds();
    begin_writing(database);
    Statement insert = database.prepare("REPLACE INTO answers VALUES (?, ?, ?, ?, ?, ?)");
    for (const auto& [id, entry] : in_row_order(scope, entries)) {
      if (const auto& answer = entry->answer) {
        insert.with(id, scope, entry->key, *answer, row_checksum(id, *answer), now).step();
      }
    }
    evict_down_to(database, m_limit);
    commit(entries.size());
  });
}

void Store::count(const Counters& more) {
  if (const std::string folder = shared_folder(); !folder.empty()) {
    add_counters(folder, more);
  }
}

std::string Store::shared_folder() {
  const std::lock_guard lock(stores_mutex);
  return locate() ? m_location.folder : "";
}

Counters Store::counters() { return read_activity(shared_folder()).counters; }

api::CacheState Store::report(bool reads_all) {
  const std::lock_guard lock(stores_mutex);
  api::CacheState report;
  if (reads_all) {
    report.answers = report.scopes = 0;
  }
  m_database.reset(); // its cached pages would hide damage
  attempt(Need::existing, [&](Database& database) {
    report.bytes = static_cast<int64_t>(bytes_in(database));
    if (!reads_all) {
      return;
    }
    if (Statement check = database.prepare("PRAGMA quick_check(1)");
        check.step() && check.text(0) != "ok") {
      throw SqliteError(check.text(0));
    }
    report.answers = database.number("SELECT count(*) FROM answers");
    report.scopes = database.number("SELECT count(DISTINCT scope) FROM answers");
  });
  report.path = path();
  report.limit = static_cast<int64_t>(m_limit);
  const Activity activity = read_activity(m_location.folder);

  struct statvfs disk{};
  const bool exists = access(report.path.c_str(), F_OK) == 0;
  if (m_is_located && access((exists ? report.path : m_location.folder).c_str(), W_OK) != 0) {
    report.problems.push_back(fmt::format("the cache is read-only: {}", errno_text(errno)));
  } else if (statvfs(m_location.folder.c_str(), &disk) == 0 && disk.f_blocks > 0 &&
             disk.f_bavail * disk.f_frsize < 65536) {
    report.problems.emplace_back("the cache's disk is full");
  }
  if (!m_problem.empty()) {
    report.problems.push_back("the cache cannot be used: " + m_problem);
  } else if (const int64_t ago = time(nullptr) - activity.trouble_time; ago < k_trouble_shown_for) {
    report.problems.push_back(
        fmt::format("the cache failed {} s ago: {}", ago, printable(activity.trouble.data())));
  }
  if (!m_location.note.empty()) {
    report.problems.push_back(m_location.note);
  }
  return report;
}

uint64_t Store::prune(Duration age, uint64_t size) {
  const std::lock_guard lock(stores_mutex);
  int64_t removed = 0;
  const auto remove = [&](Database& database) {
    begin_writing(database);
    removed = database.number("SELECT count(*) FROM answers");
    database.prepare("DELETE FROM answers WHERE used <= ?")
        .with(age == Duration::zero() ? INT64_MAX : unix_milliseconds() - age.count())
        .step();
    evict_down_to(database, std::min(size, m_limit));
    removed -= database.number("SELECT count(*) FROM answers");
    commit(k_rows_per_checkpoint);
  };
  attempt(Need::existing, remove);
  if (!m_problem.empty()) {
    attempt(Need::existing, remove); // a corrupt store is empty by now
  }
  if (!m_problem.empty()) {
    throw Error(CAPS_SYSTEM_ERROR, "cannot change the cache {}: {}", path(), m_problem);
  }
  return static_cast<uint64_t>(removed);
}

void Store::set_limit(uint64_t limit) {
  const std::lock_guard lock(stores_mutex);
  m_limit = limit;
}

} // namespace libcaps
