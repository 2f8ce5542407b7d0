#include "queries/operations.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

constexpr auto k_operations = std::to_array<Operation>({
    {"Show", operations::show, "targets", ""},
    {"Get", operations::get, "target key", ""},
    {"Targets", operations::targets, "targets with", ""},
    {"Toolchains", operations::toolchains, "comgrOnly", ""},
    {"Explain", operations::explain, "target key", ""},
    {"Assemble", operations::assemble, "targets lines wave encoding",
     "source name instructions verify"},
    {"Has", operations::has, "targets mnemonics", ""},
    {"Isa", operations::isa, "targets patterns", ""},
    {"Spell", operations::spell, "target lines from wave", "source name"},
    {"Devices", operations::devices, "environment renderNodes", "sysroot runtime record"},
    {"Occupancy", operations::occupancy, "target vgprs agprs sgprs lds workgroup wave", ""},
    {"Matrix", operations::matrix, "targets dtype", ""},
    {"Audit", operations::audit, "", ""},
    {"Snapshot", operations::snapshot, "targets isa", ""},
    {"Export", operations::export_as, "targets format", ""},
    {"Diff", operations::diff, "", "a b targets isa", true},
    {"Check", operations::check, "", "baseline targets update isa", true},
    {"Status", operations::status, "", "", true},
    {"Cache", operations::cache, "", "action days size", true},
});

} // namespace

Json Operation::run(Context& context, const Json& given) const {
  if (!given.is_object() && !given.is_null()) {
    throw InvalidArgument("parameters", "must be an object");
  }
  const auto is_among = [](std::string_view names, const std::string& wanted) {
    return std::ranges::count(split(names, " "), wanted) > 0;
  };
  for (const auto& entry : given.items()) {
    if (!is_among(arguments, entry.key()) &&
        (context.is_remote() || !is_among(local_arguments, entry.key()))) {
      throw InvalidArgument(entry.key(), fmt::format("is not one that {} takes", name));
    }
  }
  return perform(context, Arguments(given));
}

const Operation* find_operation(std::string_view name) {
  const auto* found = std::ranges::find(k_operations, name, &Operation::name);
  return found == k_operations.end() ? nullptr : found;
}

} // namespace libcaps
