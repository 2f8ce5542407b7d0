// The cache. Whatever is wrong with it, a stalled folder included, a read is a miss and a write is
// dropped: a caller loses time and nothing else. Thread-safe, and usable after fork().
#pragma once

#include "engine/store/activity.hpp"
#include "engine/store/cache_file.hpp"
#include "engine/store/location.hpp"

#include <atomic>
#include <map>

namespace libcaps {

class Store {
public:
  // Touches no file before its first use. An empty folder and a limit of 0 are the defaults.
  explicit Store(std::string folder = "", uint64_t limit = 0);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  // Fills in the answers that it has.
  void read(const std::string& scope, Entries entries);
  void write(const std::string& scope, Entries entries);
  void count(const Counters& more);

  // For answers that take less time to work out than to write alone. They are written, and
  // counted, when enough have gathered or at flush().
  void write_later(const std::string& scope, Entries entries);

  // Writes what has gathered, and readies the file for other processes. The destructor does it too.
  void flush();

  Counters counters();

  // Each is empty if the cache is out of use. The second is also empty if the folder could stall,
  // since a ProbeLock keeps a file open.
  std::string folder();
  std::string folder_for_locks();

  // With `reads_all` it also checks the whole file, and counts its answers and scopes. Without,
  // it repeats its last report rather than wait for a large write.
  api::CacheState report(bool reads_all = true);

  // Removes the answers not used for `age`, then the least recently used down to `size` bytes, and
  // counts them. Throws if it cannot.
  uint64_t prune(Duration age, uint64_t size);

  void set_limit(uint64_t limit) { m_limit = limit; }

private:
  struct Gathered {
    std::map<std::string, std::vector<Entry>> by_scope;
    size_t rows = 0;
    Counters counters;
  };

  bool locate();
  template <typename Action> auto use(Duration patience, const Action& action);
  template <typename Action> void use_with(Entries entries, const Action& action);
  void write_now(const std::string& scope, Entries entries);
  void write_gathered();

  static void close_all_before_fork();

  std::string m_named_folder;
  std::atomic<uint64_t> m_limit;
  CacheLocation m_location;
  std::string m_problem;             // why it is out of use
  std::unique_ptr<CacheFile> m_file; // set once the folder is ready
  Gathered m_gathered;
  api::CacheState m_last_report;
};

} // namespace libcaps
