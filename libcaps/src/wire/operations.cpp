#include "wire/operations.hpp"

#include "queries.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

Arguments those_allowed(Arguments arguments, const Context& context) {
  std::erase_if(arguments, [&](const Argument& argument) {
    return argument.is_display || (argument.is_local && context.toolchains().is_remote());
  });
  return arguments;
}

template <auto query> JsonDocument run_with_json(Context& context, Json given, Errors& errors) {
  RequestOf<query> request;
  read_arguments(std::move(given), those_allowed(arguments_of(request), context));
  auto result = perform(query, context, request);
  errors = result.errors;
  return result_to_json(std::move(result));
}

constexpr auto k_operations = std::to_array<Operation>({
#include "operation_rows.inc"
});

} // namespace

const Operation* find_operation(std::string_view name) {
  const auto* found = std::ranges::find(k_operations, name, &Operation::name);
  return found == k_operations.end() ? nullptr : found;
}

} // namespace libcaps
