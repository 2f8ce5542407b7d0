#include "output.hpp"

#include "config.hpp"

#include <cstdio>
#include <cstdlib>
#include <libsmartcols.h>
#include <unistd.h>

namespace capsctl {

using namespace libcaps;

void print(std::string_view text) { (void)fwrite(text.data(), 1, text.size(), stdout); }

void tell(std::string_view message) {
  (void)fflush(stdout);
  (void)fputs(fmt::format("capsctl: {}\n", message).c_str(), stderr);
}

void leave(int status) {
  if (fflush(stdout) != 0 || ferror(stdout) != 0) {
    throw Error(CAPS_SYSTEM_ERROR, "cannot write the result: {}", errno_text(errno));
  }
  if (k_sanitized) {
    exit(status); // so that leaks are looked for
  }
  _exit(status);
}

Table::Table(const Strings& headings) : m_table(scols_new_table()) {
  // Otherwise it wraps or cuts rows at the terminal's width.
  scols_table_set_termforce(m_table, SCOLS_TERMFORCE_NEVER);
  scols_table_enable_noencoding(m_table, 1);
  scols_table_set_column_separator(m_table, "  ");
  const bool colours = isatty(STDOUT_FILENO) != 0 && environment("NO_COLOR").empty();
  scols_table_enable_colors(m_table, colours ? 1 : 0);
  for (const std::string& heading : headings) {
    const bool to_right = heading.starts_with('>');
    scols_table_new_column(m_table, heading.c_str() + (to_right ? 1 : 0), 0,
                           to_right ? SCOLS_FL_RIGHT : 0);
  }
}

Table::~Table() { scols_unref_table(m_table); }

void Table::add_row(const Strings& cells, bool is_marked) {
  libscols_line* line = scols_table_new_line(m_table, nullptr);
  for (size_t column = 0; column < cells.size(); ++column) {
    scols_line_set_data(line, column, cells[column].c_str());
  }
  if (is_marked) {
    scols_line_set_color(line, "yellow");
  }
}

void Table::print() const { scols_print_table(m_table); }

} // namespace capsctl
