#pragma once

#include "support/error.hpp"

struct libscols_table;

namespace capsctl {

// Results go to stdout, and everything else to stderr.
void print(std::string_view text);
void tell(std::string_view message);

template <typename... Parts>
void print_line(fmt::format_string<const Parts&...> format, const Parts&... parts) {
  print(libcaps::printable(fmt::format(format, parts...)) + "\n");
}

// Ends the process at once, since freeing a large result would only take time. Throws if stdout
// could not take all that was printed.
[[noreturn]] void leave(int status);

class Table {
public:
  // A heading that starts with ">" has its column set to the right.
  explicit Table(const libcaps::Strings& headings);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  ~Table();

  // A marked row is coloured on a terminal.
  void add_row(const libcaps::Strings& cells, bool is_marked = false);
  void print() const;

private:
  libscols_table* m_table;
};

} // namespace capsctl
