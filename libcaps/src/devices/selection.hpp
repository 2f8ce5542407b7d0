// The *_VISIBLE_DEVICES variables, read as ROCR and HIP read them. The two differ in most details.
#pragma once

#include "devices/caller.hpp"

namespace libcaps {

struct Selection {
  std::string variable;
  bool is_empty = false;
  std::vector<size_t> indexes; // of the chosen GPUs, in their new order
};

// Each takes the unique_id of every GPU that there is to choose from, and gives nothing if no
// variable of its own applies. HIP chooses among the GPUs that ROCR has left.
std::optional<Selection> rocr_selection(const Environment& variables,
                                        std::span<const uint64_t> unique_ids);
std::optional<Selection> hip_selection(const Environment& variables,
                                       std::span<const uint64_t> unique_ids);

} // namespace libcaps
