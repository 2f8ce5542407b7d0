// Parts of results as people read them.
#pragma once

#include "api.hpp"
#include "catalogue/target.hpp"
#include "support/lists.hpp"

namespace capsctl {

using namespace libcaps;

// Such as "libLLVM 22.1.8 (/usr/lib/libLLVM.so.22.1)".
std::string shown(const api::Toolchain& toolchain);

// A value that is not there is "-".
inline std::string shown(const std::string& text) { return printable(text); }
inline std::string shown(int64_t number) { return std::to_string(number); }
std::string shown(const Scalar& value);
std::string shown(const Strings& items);
template <typename T> std::string shown(const std::optional<T>& value) {
  return value ? shown(*value) : "-";
}

std::string shown_bytes(std::optional<int64_t> bytes);
// Such as "1 file" or "2 files".
std::string count_of(int64_t count, std::string_view noun);

// By generation, where the map has them by name.
template <typename T> Strings targets_in_order(const ByName<T>& by_target) {
  return sorted_targets(transformed(by_target, &ByName<T>::value_type::first));
}

// Each difference on a line that starts with `indent`.
void print_changes(const api::Differences& differences, std::string_view indent);

} // namespace capsctl
