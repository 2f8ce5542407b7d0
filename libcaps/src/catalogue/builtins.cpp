#include "catalogue/builtins.hpp"

#include "catalogue/mnemonics.hpp"
#include "support/lists.hpp"

#include <algorithm>

namespace libcaps {
namespace {

std::string with_builtin_prefix(std::string_view name) {
  return std::string(k_builtin_prefix).append(name);
}

} // namespace

bool is_builtin_name(std::string_view word) {
  return word.starts_with(k_builtin_prefix) && word.size() > k_builtin_prefix.size() &&
         word.size() <= 120 && std::ranges::all_of(word, is_word_character);
}

Strings listed_builtins() {
  return transformed(k_listed_builtins, [](Text name) { return with_builtin_prefix(name.view()); });
}

bool is_listed_builtin(std::string_view name) {
  return name.starts_with(k_builtin_prefix) &&
         std::ranges::binary_search(k_listed_builtins, name.substr(k_builtin_prefix.size()), {},
                                    &Text::view);
}

std::string nearest_builtin(std::string_view name) {
  if (is_listed_builtin(name)) {
    return "";
  }
  if (!name.starts_with(k_builtin_prefix)) {
    const Strings whole = listed_builtins();
    const std::vector<std::string_view> listed(whole.begin(), whole.end());
    return std::string(nearest_name(lower(name), listed));
  }
  // The prefix is left out, since it would make every name a long one, which may have two slips.
  const auto listed = transformed(k_listed_builtins, &Text::view);
  const std::string typed = lower(name.substr(k_builtin_prefix.size()));
  const auto in_other_case = std::ranges::find(listed, typed, lower);
  const std::string_view nearest =
      in_other_case != listed.end() ? *in_other_case : nearest_name(typed, listed);
  return nearest.empty() || (in_other_case == listed.end() && could_be_newer(typed, listed))
             ? ""
             : with_builtin_prefix(nearest);
}

std::map<size_t, std::string_view> set_arguments(std::string_view name, size_t count) {
  name.remove_prefix(k_builtin_prefix.size());
  std::map<size_t, std::string_view> arguments;
  for (const BuiltinArgument& row : k_builtin_arguments) {
    if (matches_any_glob(row.builtins.view(), name)) {
      const auto distance = static_cast<size_t>(std::abs(row.place));
      arguments[row.place < 0 ? count - std::min(distance, count) : distance] =
          row.expression.view();
    }
  }
  return arguments;
}

Strings builtins_likely_refused(std::string_view processor) {
  for (const RefusedBuiltins& row : k_refused_builtins) {
    if (row.processor.view() == processor) {
      return transformed(split(row.names.view(), " "), with_builtin_prefix);
    }
  }
  return {};
}

} // namespace libcaps
