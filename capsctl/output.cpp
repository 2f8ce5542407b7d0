#include "output.hpp"

#include "config.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

namespace capsctl {

using namespace libcaps;

namespace {

// fmt knows which characters are wide, and shows that only by how much it pads.
size_t screen_width(std::string_view text) {
  const bool is_ascii = std::ranges::all_of(text, [](char byte) { return (byte & 0x80) == 0; });
  return is_ascii ? text.size()
                  : (2 * text.size()) - fmt::formatted_size("{:{}}", text, text.size());
}

} // namespace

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

Table::Table(Strings headings) {
  for (std::string& heading : headings) {
    m_columns.push_back({.is_to_right = heading.starts_with('>')});
    heading.erase(0, m_columns.back().is_to_right ? 1 : 0);
  }
  add_row(std::move(headings));
}

void Table::add_row(Strings cells, bool is_marked) {
  cells.resize(m_columns.size());
  for (size_t index = 0; index < cells.size(); ++index) {
    m_columns[index].width = std::max(m_columns[index].width, screen_width(cells[index]));
  }
  m_rows.push_back({std::move(cells), is_marked});
}

void Table::print() const {
  if (m_rows.size() == 1) {
    return;
  }
  const bool has_colours = isatty(STDOUT_FILENO) != 0 && environment("NO_COLOR").empty();
  for (const auto& [cells, is_marked] : m_rows) {
    std::string line;
    for (size_t index = 0; index < cells.size(); ++index) {
      const auto [is_to_right, width] = m_columns[index];
      const size_t padding = width - screen_width(cells[index]);
      const size_t before = is_to_right ? padding : 0;
      line.append(before, ' ').append(cells[index]).append(padding - before + 2, ' ');
    }
    line.resize(line.find_last_not_of(' ') + 1);
    capsctl::print(is_marked && has_colours ? "\033[33m" + line + "\033[0m\n" : line + "\n");
  }
}

} // namespace capsctl
