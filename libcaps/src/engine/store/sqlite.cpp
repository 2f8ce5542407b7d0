#include "engine/store/sqlite.hpp"

#include <sqlite3.h>

namespace libcaps {
namespace {

constexpr int k_busy_milliseconds = 500;

std::string frozen_uri(std::string_view path) {
  std::string uri = "file://";
  for (const char c : path) {
    uri += contains("%?#", {&c, 1}) ? fmt::format("%{:02x}", c) : std::string(1, c);
  }
  return uri + "?immutable=1";
}

} // namespace

SqliteError::SqliteError(sqlite3* connection)
    : Error(CAPS_SYSTEM_ERROR, "{}", sqlite3_errmsg(connection)),
      // Our statements are fixed, so the generic error means that the tables are not ours.
      m_is_corruption(sqlite3_errcode(connection) == SQLITE_CORRUPT ||
                      sqlite3_errcode(connection) == SQLITE_NOTADB ||
                      sqlite3_errcode(connection) == SQLITE_ERROR) {}

void skip_sqlite_preallocation() { sqlite3_config(SQLITE_CONFIG_PAGECACHE, nullptr, 0, 0); }

Statement::Statement(sqlite3* connection, const char* sql)
    : m_statement(nullptr, sqlite3_finalize) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection, sql, -1, &statement, nullptr) != SQLITE_OK) {
    throw SqliteError(connection);
  }
  m_statement.reset(statement);
}

bool Statement::step() {
  const int code = sqlite3_step(m_statement.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) {
    throw SqliteError(sqlite3_db_handle(m_statement.get()));
  }
  return code == SQLITE_ROW;
}

void Statement::reset() { sqlite3_reset(m_statement.get()); }

int64_t Statement::number(int column) const {
  return sqlite3_column_int64(m_statement.get(), column);
}

std::string_view Statement::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(m_statement.get(), column));
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(m_statement.get(), column))};
}

void Statement::bind(int index, std::string_view text) {
  sqlite3_bind_text64(m_statement.get(), index, text.data(), text.size(), SQLITE_STATIC,
                      SQLITE_UTF8);
}

void Statement::bind(int index, int64_t number) {
  sqlite3_bind_int64(m_statement.get(), index, number);
}

Database::Database(const std::string& path, Mode mode) : m_connection(nullptr, sqlite3_close_v2) {
  const bool is_frozen = mode == Mode::frozen;
  const int flags = is_frozen ? SQLITE_OPEN_READONLY | SQLITE_OPEN_URI : SQLITE_OPEN_READWRITE;
  sqlite3* connection = nullptr;
  const int code = sqlite3_open_v2((is_frozen ? frozen_uri(path) : path).c_str(), &connection,
                                   flags | SQLITE_OPEN_NOMUTEX, nullptr);
  m_connection.reset(connection);
  if (code != SQLITE_OK) {
    throw SqliteError(connection);
  }
  sqlite3_busy_timeout(connection, k_busy_milliseconds);
  // Otherwise each short-lived reader deletes the log, and the next one makes it again.
  sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

void Database::execute(const char* sql) {
  if (sqlite3_exec(m_connection.get(), sql, nullptr, nullptr, nullptr) != SQLITE_OK) {
    throw SqliteError(m_connection.get());
  }
}

int64_t Database::number(const char* sql) {
  Statement& statement = prepare(sql);
  const int64_t first = statement.step() ? statement.number(0) : 0;
  statement.reset();
  return first;
}

Statement& Database::prepare(const char* sql) {
  return m_statements.try_emplace(sql, m_connection.get(), sql).first->second;
}

bool Database::is_locked() {
  return sqlite3_exec(m_connection.get(), "BEGIN IMMEDIATE; ROLLBACK", nullptr, nullptr, nullptr) ==
         SQLITE_BUSY;
}

void Database::wipe() {
  sqlite3_db_config(m_connection.get(), SQLITE_DBCONFIG_RESET_DATABASE, 1, nullptr);
  execute("VACUUM");
  sqlite3_db_config(m_connection.get(), SQLITE_DBCONFIG_RESET_DATABASE, 0, nullptr);
}

void Database::checkpoint() {
  sqlite3_busy_timeout(m_connection.get(), 0);
  sqlite3_wal_checkpoint_v2(m_connection.get(), nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr,
                            nullptr);
  sqlite3_busy_timeout(m_connection.get(), k_busy_milliseconds);
}

} // namespace libcaps
