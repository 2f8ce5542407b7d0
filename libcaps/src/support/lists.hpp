// The operations on a vector for which C++20 has no single call.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace libcaps {

// The function's result for each item, in order.
template <typename Range, typename Function>
auto transformed(const Range& items, Function function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *std::begin(items)))>> results;
  results.reserve(std::size(items));
  for (const auto& item : items) {
    results.push_back(std::invoke(function, item));
  }
  return results;
}

template <typename T, typename Range> void append(std::vector<T>& list, const Range& more) {
  list.insert(list.end(), more.begin(), more.end());
}

// Adds the item unless the list has it. This is a linear search, so it is for short lists.
template <typename T, typename Item> void add_once(std::vector<T>& list, const Item& item) {
  if (std::ranges::find(list, item) == list.end()) {
    list.emplace_back(item);
  }
}

// For a list in which equal items share one entry with a `count`. That of `item` must be 0.
template <typename T> void add_counted(std::vector<T>& list, const T& item) {
  const auto same = std::ranges::find_if(list, [&](T other) {
    other.count = 0;
    return other == item;
  });
  ++(same != list.end() ? *same : list.emplace_back(item)).count;
}

} // namespace libcaps
