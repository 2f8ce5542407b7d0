// Everything that libcaps can do, each written once: named arguments in, a JSON result out. The C
// API, the daemon and capsctl only carry the two.
#pragma once

#include "queries/arguments.hpp"
#include "queries/context.hpp"

namespace libcaps {

struct Operation {
  std::string_view name;
  Json (*perform)(Context&, const Arguments&);
  std::string_view arguments;       // separated by spaces
  std::string_view local_arguments; // those that name a file or start a program
  bool is_local = false;            // the daemon does not offer it

  // Checks the arguments' names first. Throws if there is no answer at all; answers that are
  // missing among others are listed under "errors".
  Json run(Context& context, const Json& given) const;
};

const Operation* find_operation(std::string_view name);

namespace operations {

Json show(Context& context, const Arguments& arguments);
Json get(Context& context, const Arguments& arguments);
Json targets(Context& context, const Arguments& arguments);
Json toolchains(Context& context, const Arguments& arguments);
Json explain(Context& context, const Arguments& arguments);
Json assemble(Context& context, const Arguments& arguments);
Json has(Context& context, const Arguments& arguments);
Json isa(Context& context, const Arguments& arguments);
Json spell(Context& context, const Arguments& arguments);
Json devices(Context& context, const Arguments& arguments);
Json occupancy(Context& context, const Arguments& arguments);
Json matrix(Context& context, const Arguments& arguments);
Json audit(Context& context, const Arguments& arguments);
Json snapshot(Context& context, const Arguments& arguments);
Json diff(Context& context, const Arguments& arguments);
Json check(Context& context, const Arguments& arguments);
Json export_as(Context& context, const Arguments& arguments);
Json status(Context& context, const Arguments& arguments);
Json cache(Context& context, const Arguments& arguments);

} // namespace operations

// Parts that several operations share.

// Throws unless there is a value.
Value value_of(Context& context, const Target& target, const Key& key);

// A key's rule in words, and the indexes of the probes that it depends on.
std::string rule_of(const Key& key);
std::vector<size_t> probes_behind(const Key& key);

// The target's matrix instructions, with the example lines that the assembler accepts.
std::vector<Result<Json>> matrix_instructions(Provider& provider, std::span<const Target> targets);

// Where two sets of snapshot entries differ.
Json compare_targets(const Json& before, const Json& after);

Json counters_json(const Counters& counters);
Json store_json(const StoreReport& report);

} // namespace libcaps
