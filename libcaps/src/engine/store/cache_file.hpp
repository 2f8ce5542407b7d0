// The SQLite file of a cache. Whatever is wrong with it, a read is a miss and a write is dropped.
// Store decides on which thread it is used, and under which lock.
#pragma once

#include "api.hpp"
#include "engine/store/sqlite.hpp"
#include "support/socket.hpp"

#include <array>
#include <functional>

namespace libcaps {

// A question on its way through the caches.
struct Entry {
  std::string key;
  std::optional<std::string> answer;
};

using Entries = std::span<Entry* const>;

class CacheFile {
public:
  // Touches no file before its first use.
  explicit CacheFile(std::string folder) : m_folder(std::move(folder)) {}
  CacheFile(const CacheFile&) = delete;
  CacheFile& operator=(const CacheFile&) = delete;
  ~CacheFile() { checkpoint(); }

  [[nodiscard]] const std::string& folder() const { return m_folder; }

  void read(const std::string& scope, Entries entries);

  // Then removes the least recently used answers down to `limit` bytes.
  void write(const std::string& scope, Entries entries, uint64_t limit);

  // With `reads_all` it also checks the whole file, and counts its answers and scopes.
  api::CacheState report(bool reads_all);

  // As Store::prune().
  uint64_t prune(Duration age, uint64_t size);

  // Empties SQLite's log, which each new process would otherwise index before its first read.
  void checkpoint();

  // It opens again when it is next used.
  void close() {
    m_database.reset();
    m_frozen.reset();
  }

private:
  enum class Need { existing, created };

  [[nodiscard]] bool has_whole_index() const;
  bool open(Need need);
  bool read_frozen(const std::string& scope, Entries entries);
  void attempt(Need need, const std::function<void(Database&)>& action);
  void commit(size_t rows);
  void recover(const SqliteError& error);
  [[nodiscard]] std::string path() const { return m_folder + "/caps.db"; }

  std::string m_folder;
  std::string m_problem;
  std::unique_ptr<Database> m_database;
  uint64_t m_inode = 0;
  std::unique_ptr<Database> m_frozen;
  std::array<int64_t, 3> m_frozen_stamp{};
  size_t m_rows_in_log = 0;
};

} // namespace libcaps
