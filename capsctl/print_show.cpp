// `show` as a table of every key.
#include "engine/snapshot.hpp"
#include "output.hpp"
#include "print_summary.hpp"
#include "printers.hpp"
#include "shown.hpp"
#include "support/lists.hpp"

#include <unistd.h>

namespace capsctl {
namespace {

// One target's column of `show`.
class Column {
public:
  Column(const api::ShowResult& result, const std::string& target)
      : m_capabilities(result.targets.at(target)), m_bare(at_or_empty(result.bare, target)),
        m_not_known(at_or_empty(result.not_known, target)) {}

  [[nodiscard]] bool has_own_bare_value(const Key& key) const {
    return m_bare.contains(key.name());
  }

  [[nodiscard]] std::string cell(const Key& key) const {
    if (is_bare(key) && has_own_bare_value(key)) {
      const auto value = m_bare.find(key.name())->second;
      const bool is_unknown =
          key.rule == Rule::device || std::ranges::count(m_not_known, key.name()) > 0;
      return is_unknown ? "?" : shown(value);
    }
    if (const auto value = value_in(m_capabilities, section_key(key))) {
      return shown(value);
    }
    return std::ranges::count(m_not_known, qualified_name(section_key(key))) > 0 ? "?" : "-";
  }

private:
  template <typename T>
  static T at_or_empty(const ByName<T>& by_target, const std::string& target) {
    return by_target.contains(target) ? by_target.at(target) : T();
  }

  const api::Capabilities& m_capabilities;
  ByName<std::optional<Value>> m_bare;
  Strings m_not_known;
};

// A pattern is a glob or a part of a name, in any case, and may begin with the section.
std::vector<const Key*> keys_matching(const Strings& patterns) {
  std::vector<const Key*> keys;
  for (const Key& key : section_keys()) {
    const auto matches = [&](const std::string& pattern) {
      return matches_glob(lower(pattern), lower(key.name())) ||
             matches_pattern(lower(pattern), lower(qualified_name(key)));
    };
    if (patterns.empty() || std::ranges::any_of(patterns, matches)) {
      keys.push_back(&key);
    }
  }
  if (keys.empty()) {
    throw Error(CAPS_BAD_INPUT, "no key matches {}{}", quote(join(patterns, " ")),
                key_suggestion(patterns[0]));
  }
  return keys;
}

Strings cells_of(const Key& key, const std::vector<Column>& columns) {
  return transformed(columns, [&key](const Column& column) { return column.cell(key); });
}

bool are_all_equal(const Strings& cells) {
  return std::ranges::count(cells, cells[0]) == std::ssize(cells);
}

// Returns false if the row is left out.
bool add_key_row(Table& table, const Key& key, std::string_view mark,
                 const std::vector<Column>& columns, bool only_differences) {
  Strings cells = cells_of(key, columns);
  const bool differs = !are_all_equal(cells);
  const bool is_shown = differs || ((cells[0] != "-" || is_bare(key)) && !only_differences);
  if (is_shown) {
    cells.insert(cells.begin(),
                 {std::string(key.section()), fmt::format("{}{}", key.name(), mark)});
    table.add_row(std::move(cells), differs);
  }
  return is_shown;
}

} // namespace

void print_show(const api::ShowResult& result, const api::ShowRequest& request) {
  if (result.targets.empty()) {
    return;
  }
  if (isatty(STDOUT_FILENO) != 0 && !request.all && !request.differences && request.keys.empty()) {
    print_summary(result);
    return;
  }
  Strings headings{"SECTION", "KEY"};
  std::vector<Column> columns;
  for (const std::string& target : targets_in_order(result.targets)) {
    headings.push_back(">" + target);
    columns.emplace_back(result, target);
  }
  Table table(headings);
  Strings notes;
  for (const Key* matched : keys_matching(request.keys)) {
    const Key& key = *matched;
    const bool has_two_values = std::ranges::any_of(
        columns, [&](const Column& column) { return column.has_own_bare_value(key); });
    if (has_two_values) { // where only rocisa's values differ, this row shows that the chips agree
      add_key_row(table, bare_key(key), "", columns,
                  request.differences && are_all_equal(cells_of(key, columns)));
    }
    const bool is_marked = has_two_values && !key.caveat().empty();
    if (add_key_row(table, key, is_marked ? "*" : "", columns, request.differences) && is_marked) {
      notes.push_back(fmt::format("* {}: {}", qualified_name(key), key.caveat()));
    }
  }
  for (const auto& [target, keys] : result.derived) {
    notes.push_back(
        fmt::format("The catalogue lacks these constants of {}, so they are this toolchain's: {}",
                    target, shown(keys)));
  }
  if (!result.not_known.empty()) {
    notes.emplace_back("? is a value that is not known; `capsctl get` says why.");
  }
  print_line("Answers from {}", shown(result.toolchain));
  print("\n");
  table.print();
  print(notes.empty() ? "" : "\n" + join(notes, "\n") + "\n");
}

} // namespace capsctl
