// The operations by name, with JSON in and out. libcaps/operations declares them.
#pragma once

#include "model/json.hpp"
#include "queries/context.hpp"

namespace libcaps {

struct Operation {
  std::string_view name;
  bool is_served;    // by the daemon
  bool reads_driver; // so it may stall, and its answer may differ each time

  // Checks the arguments, and throws if there is no answer at all. The answers that are missing
  // among others are in the result, and in `errors` too.
  JsonDocument (*run)(Context& context, Json arguments, Errors& errors);
};

const Operation* find_operation(std::string_view name);

} // namespace libcaps
