// SQLite's C API with ownership and exceptions.
#pragma once

#include "support/error.hpp"

#include <map>
#include <memory>

struct sqlite3;
struct sqlite3_stmt;

namespace libcaps {

class SqliteError : public Error {
public:
  explicit SqliteError(sqlite3* connection);
  explicit SqliteError(std::string_view damage)
      : Error(CAPS_SYSTEM_ERROR, "{}", printable(damage)), m_is_corruption(true) {}

  [[nodiscard]] bool is_corruption() const { return m_is_corruption; }

private:
  bool m_is_corruption;
};

// For a program that has SQLite to itself and reads a few pages; before any database is opened.
void skip_sqlite_preallocation();

class Statement {
public:
  Statement(sqlite3* connection, const char* sql);

  // Binds the parameters in order, for a new run. Texts must outlive that run.
  template <typename... Values> Statement& with(const Values&... values) {
    reset();
    int index = 0;
    (bind(++index, values), ...);
    return *this;
  }

  // Whether there is another row.
  bool step();
  void reset();

  [[nodiscard]] int64_t number(int column) const;
  [[nodiscard]] std::string_view text(int column) const;

private:
  void bind(int index, std::string_view text);
  void bind(int index, int64_t number);

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> m_statement;
};

class Database {
public:
  // A frozen one is only read, with no locks and no log, so it may show damage if it is written to.
  enum class Mode { shared, frozen };

  // The file must exist.
  explicit Database(const std::string& path, Mode mode = Mode::shared);

  void execute(const char* sql);

  // It is kept for the next time, so `sql` must be a literal.
  Statement& prepare(const char* sql);

  // The first column of the first row.
  int64_t number(const char* sql);

  // Whether another connection keeps it from writing for as long as it waits.
  bool is_locked();

  // Makes it an empty database, however damaged it is, without disturbing others who have it open.
  void wipe();

  // Moves the log into the main file, unless others are using it.
  void checkpoint();

private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> m_connection;
  std::map<const char*, Statement> m_statements;
};

} // namespace libcaps
