// The SQLite cache. Whatever is wrong with it, a read is a miss and a write is dropped: a caller
// loses time and nothing else.
#pragma once

#include "api.hpp"
#include "engine/store/activity.hpp"
#include "engine/store/location.hpp"
#include "engine/store/sqlite.hpp"

#include <functional>

namespace libcaps {

// A question on its way through the caches.
struct Entry {
  std::string key;
  std::optional<std::string> answer;
};

class Store {
public:
  // Touches no file before its first use. An empty folder and a limit of 0 are the defaults.
  explicit Store(std::string folder = "", uint64_t limit = 0);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  // Fills in the answers that it has, and counts them.
  size_t read(const std::string& scope, std::span<Entry* const> entries);
  void write(const std::string& scope, std::span<Entry* const> entries);

  void count(const Counters& more);
  Counters counters();

  // The folder for a ProbeLock; empty if the cache is out of use.
  std::string shared_folder();

  // With `reads_all` it also checks the whole file, and counts its answers and scopes.
  api::CacheState report(bool reads_all = true);

  // Removes the answers not used for `age`, then the least recently used down to `size` bytes, and
  // counts them. Throws if it cannot.
  uint64_t prune(Duration age, uint64_t size);

  // Empties SQLite's log, which each new process would otherwise index before its first read. The
  // destructor does it too.
  void flush();

  void set_limit(uint64_t limit);

private:
  enum class Need { existing, created };

  bool locate();
  [[nodiscard]] bool has_whole_index() const;
  bool open(Need need);
  void attempt(Need need, const std::function<void(Database&)>& action);
  void commit(size_t rows);
  void checkpoint();
  void recover(const SqliteError& error);
  [[nodiscard]] std::string path() const { return m_location.folder + "/caps.db"; }

  static void close_all_before_fork();

  std::string m_named_folder;
  uint64_t m_limit;
  CacheLocation m_location;
  bool m_is_located = false;
  std::string m_problem;
  std::unique_ptr<Database> m_database;
  uint64_t m_inode = 0;
  size_t m_rows_in_log = 0;
};

} // namespace libcaps
