#include "engine/store/cache_file.hpp"

#include "engine/store/activity.hpp"
#include "engine/store/location.hpp"
#include "store_schema.hpp"
#include "support/hash.hpp"

#include <algorithm>
#include <ctime>
#include <fcntl.h>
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

int64_t unix_milliseconds() {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now().time_since_epoch()).count();
}

// Each with its row's id. In that order a large batch visits each page once.
std::vector<std::pair<int64_t, Entry*>> in_row_order(std::string_view scope, Entries entries) {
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

// Gives the ids of the rows that are due to be marked as used.
std::vector<int64_t> read_rows(Database& database, const std::string& scope, Entries entries) {
  const int64_t due = unix_milliseconds() - k_touch_interval;
  std::vector<int64_t> aged;
  Statement& select = database.prepare(
      "SELECT answer, checksum, used FROM answers WHERE id = ? AND scope = ? AND question = ?");
  database.execute(entries.size() > 2 ? "BEGIN" : "");
  for (const auto& [id, entry] : in_row_order(scope, entries)) {
    if (select.with(id, scope, entry->key).step() &&
        select.number(1) == row_checksum(id, select.text(0))) {
      entry->answer = select.text(0);
      if (select.number(2) < due) {
        aged.push_back(id);
      }
    }
  }
  select.reset();
  database.execute(entries.size() > 2 ? "COMMIT" : "");
  return aged;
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

// SQLite maps this file, so if someone has cut it, using the connection gives the host SIGBUS.
bool CacheFile::has_whole_index() const {
  struct stat index{};
  return stat((path() + "-shm").c_str(), &index) == 0 && index.st_size >= k_smallest_log_index;
}

// False if there is nothing to open.
bool CacheFile::open(Need need) {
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
    prepare_cache_folder(m_folder);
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

void CacheFile::attempt(Need need, const std::function<void(Database&)>& action) {
  m_problem.clear();
  m_frozen.reset();
  try {
    if (open(need)) {
      action(*m_database);
    }
  } catch (const SqliteError& error) {
    recover(error);
    note_trouble(m_folder, m_problem); // for `status`, which is another process
  } catch (const Error& error) {
    m_problem = error.what();
  }
}

void CacheFile::commit(size_t rows) {
  m_database->execute("COMMIT");
  m_rows_in_log += rows;
  if (m_rows_in_log >= k_rows_per_checkpoint) { // a host may never close its handle
    checkpoint();
  }
}

void CacheFile::checkpoint() {
  if (m_database && std::exchange(m_rows_in_log, 0) > 0 && has_whole_index()) {
    m_database->checkpoint();
  }
}

void CacheFile::recover(const SqliteError& error) {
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

// Setting up the log takes longer than all the rest of a short-lived reader's work. So while it is
// empty the file is read without it. A writer may spoil such a read, but each row has a checksum.
bool CacheFile::read_frozen(const std::string& scope, Entries entries) {
  struct stat file{};
  struct stat log{};
  if (m_database || stat(path().c_str(), &file) != 0 || !S_ISREG(file.st_mode) ||
      !is_private(file) || stat((path() + "-wal").c_str(), &log) != 0 || log.st_size != 0) {
    return false;
  }
  try {
    const std::array<int64_t, 3> stamp{file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
    if (!m_frozen || m_frozen_stamp != stamp) {
      m_frozen = std::make_unique<Database>(path(), Database::Mode::frozen);
      m_frozen_stamp = stamp;
    }
    return m_frozen->number("PRAGMA user_version") == k_format &&
           read_rows(*m_frozen, scope, entries).empty() &&
           std::ranges::all_of(entries,
                               [](const Entry* entry) { return entry->answer.has_value(); });
  } catch (const SqliteError&) {
    return false;
  }
}

void CacheFile::read(const std::string& scope, Entries entries) {
  if (read_frozen(scope, entries)) {
    return;
  }
  attempt(Need::existing, [&](Database& database) {
    if (const std::vector<int64_t> aged = read_rows(database, scope, entries); !aged.empty()) {
      begin_writing(database);
      Statement& touch = database.prepare("UPDATE answers SET used = ? WHERE id = ?");
      for (const int64_t id : aged) {
        touch.with(unix_milliseconds(), id).step();
      }
      commit(aged.size());
    }
  });
}

void CacheFile::write(const std::string& scope, Entries entries, uint64_t limit) {
  attempt(Need::created, [&](Database& database) {
    const int64_t now = unix_milliseconds();
    begin_writing(database);
    Statement& insert = database.prepare("REPLACE INTO answers VALUES (?, ?, ?, ?, ?, ?)");
    for (const auto& [id, entry] : in_row_order(scope, entries)) {
      if (const auto& answer = entry->answer) {
        insert.with(id, scope, entry->key, *answer, row_checksum(id, *answer), now).step();
      }
    }
    evict_down_to(database, limit);
    commit(entries.size());
  });
}

api::CacheState CacheFile::report(bool reads_all) {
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
    Statement& check = database.prepare("PRAGMA quick_check(1)");
    if (check.step() && check.text(0) != "ok") {
      throw SqliteError(check.text(0));
    }
    check.reset();
    report.answers = database.number("SELECT count(*) FROM answers");
    report.scopes = database.number("SELECT count(DISTINCT scope) FROM answers");
    if (database.is_locked()) {
      report.problems.emplace_back("the cache is locked by another process");
    }
  });
  const Activity activity = read_activity(m_folder);

  struct statvfs disk{};
  const bool exists = access(path().c_str(), F_OK) == 0;
  if (access((exists ? path() : m_folder).c_str(), W_OK) != 0) {
    report.problems.push_back(fmt::format("the cache is read-only: {}", errno_text(errno)));
  } else if (statvfs(m_folder.c_str(), &disk) == 0 && disk.f_blocks > 0 &&
             disk.f_bavail * disk.f_frsize < 65536) {
    report.problems.emplace_back("the cache's disk is full");
  }
  if (!m_problem.empty()) {
    report.problems.push_back("the cache cannot be used: " + m_problem);
    report.answers = report.scopes = std::nullopt;
  } else if (const int64_t ago = time(nullptr) - activity.trouble_time; ago < k_trouble_shown_for) {
    report.problems.push_back(
        fmt::format("the cache failed {} s ago: {}", ago, printable(activity.trouble.data())));
  }
  return report;
}

uint64_t CacheFile::prune(Duration age, uint64_t size) {
  int64_t removed = 0;
  const auto remove = [&](Database& database) {
    begin_writing(database);
    removed = database.number("SELECT count(*) FROM answers");
    database.prepare("DELETE FROM answers WHERE used <= ?")
        .with(age == Duration::zero() ? INT64_MAX : unix_milliseconds() - age.count())
        .step();
    evict_down_to(database, size);
    removed -= database.number("SELECT count(*) FROM answers");
    commit(k_rows_per_checkpoint);
  };
  attempt(Need::existing, remove);
  if (!m_problem.empty()) {
    attempt(Need::existing, remove); // a corrupt store is empty by now
  }
  if (!m_problem.empty()) {
    throw Error(CAPS_SYSTEM_ERROR, "{}: {}", path(), m_problem);
  }
  if (age == Duration::zero()) {
    note_trouble(m_folder, "");
  }
  return static_cast<uint64_t>(removed);
}

} // namespace libcaps
