// The rules are those of amd_filter_device.cpp in ROCR, and of flags.cpp and rocdevice.cpp in CLR.
#include "devices/selection.hpp"
#include "support/lists.hpp"

#include <algorithm>
#include <cstdlib>

namespace libcaps {
namespace {

// Empty entries are kept, because one ends the list.
Strings comma_separated(std::string list) {
  std::ranges::replace(list, '\n', ' ');
  std::ranges::replace(list, ',', '\n');
  const std::vector<std::string_view> entries = split_lines(list);
  return {entries.begin(), entries.end()};
}

std::string uuid_of(uint64_t unique_id) {
  return unique_id != 0 ? fmt::format("GPU-{:016x}", unique_id) : "GPU-XX";
}

// ROCR ignores blanks and case. A number may be in hex or octal, and a UUID must fit just one GPU.
std::optional<size_t> rocr_index(std::string_view text, std::span<const uint64_t> unique_ids) {
  const std::string entry = upper(trim(text));
  if (entry.starts_with("GPU-") && entry != "GPU-") {
    const auto fits = [&](uint64_t id) { return id != 0 && upper(uuid_of(id)).starts_with(entry); };
    if (std::ranges::count_if(unique_ids, fits) != 1) {
      return std::nullopt;
    }
    return std::ranges::find_if(unique_ids, fits) - unique_ids.begin();
  }
  char* end = nullptr;
  const size_t index = strtoul(entry.c_str(), &end, 0);
  const bool is_valid = !entry.empty() && *end == '\0' && index < unique_ids.size();
  return is_valid ? std::optional(index) : std::nullopt;
}

// HIP takes only a plain decimal number, or a UUID in its exact case for the first GPU that fits.
std::optional<size_t> hip_index(const std::string& entry, std::span<const uint64_t> unique_ids) {
  for (size_t index = 0; index < unique_ids.size(); ++index) {
    if (entry.starts_with("GPU-") ? uuid_of(unique_ids[index]).starts_with(entry)
                                  : entry == std::to_string(index)) {
      return index;
    }
  }
  return std::nullopt;
}

// HIP removes one pair of double quotes, and any spaces outside them.
std::string without_double_quotes(const std::string& value) {
  const size_t first = value.find_first_not_of(' ');
  const size_t last = value.find_last_not_of(' ');
  const bool is_quoted = first < last && value[first] == '"' && value[last] == '"';
  return is_quoted ? value.substr(first + 1, last - first - 1) : value;
}

} // namespace

std::optional<Selection> rocr_selection(const Environment& variables,
                                        std::span<const uint64_t> unique_ids) {
  const auto found = variables.find("ROCR_VISIBLE_DEVICES");
  if (found == variables.end()) {
    return std::nullopt;
  }
  Selection selection{found->first, found->second.empty()};
  for (const std::string& entry : comma_separated(found->second)) {
    const auto index = rocr_index(entry, unique_ids);
    if (!index || std::ranges::count(selection.indexes, *index) > 0) {
      break;
    }
    selection.indexes.push_back(*index);
  }
  return selection;
}

std::optional<Selection> hip_selection(const Environment& variables,
                                       std::span<const uint64_t> unique_ids) {
  for (const char* name : k_hip_device_variables) {
    const auto found = variables.find(name);
    if (found == variables.end()) {
      continue;
    }
    // An empty variable is a list of no GPUs, but a pair of quotes around nothing counts as unset.
    Selection selection{name, found->second.empty()};
    const std::string list = without_double_quotes(found->second);
    if (list.empty() && !selection.is_empty) {
      continue;
    }
    for (const std::string& entry : comma_separated(list)) {
      const auto index = hip_index(entry, unique_ids);
      if (!index) {
        break;
      }
      add_once(selection.indexes, *index);
    }
    return selection;
  }
  return std::nullopt;
}

} // namespace libcaps
