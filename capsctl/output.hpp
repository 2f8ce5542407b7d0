#pragma once

#include "support/error.hpp"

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

// Laid out here, since loading a library for it takes a twentieth of every cached answer.
class Table {
public:
  // A heading that starts with ">" has its column set to the right.
  explicit Table(libcaps::Strings headings);

  // A marked row is coloured on a terminal.
  void add_row(libcaps::Strings cells, bool is_marked = false);

  // With no rows, it prints no headings either.
  void print() const;

private:
  struct Column {
    bool is_to_right;
    size_t width;
  };
  struct Row {
    libcaps::Strings cells;
    bool is_marked;
  };

  std::vector<Column> m_columns;
  std::vector<Row> m_rows;
};

} // namespace capsctl
