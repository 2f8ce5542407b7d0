// The catalogue's keys for a target.
#include "queries/keys.hpp"

#include "engine/snapshot.hpp"
#include "queries.hpp"

namespace libcaps {
namespace {

void add_target(const Target& target, const Values& values, api::ShowResult& shown) {
  const std::string name = target.name();
  const bool lacks_constants = takes_constants_from_toolchain(target.entry);
  shown.targets[name] = capabilities_of(values);
  for (const Key& key : k_keys) {
    const Value value = values[index_of(key)];
    if (is_bare(key) && value == values[index_of(section_key(key))]) {
      continue;
    }
    if (is_bare(key)) {
      shown.bare[name][std::string(key.name())] =
          is_known(value) ? std::optional(value) : std::nullopt;
    }
    if (value == k_unknown && key.rule != Rule::device) {
      shown.not_known[name].push_back(name_in_answer(key, values));
    } else if (lacks_constants && !is_bare(key) && is_derived(key, target, values)) {
      shown.derived[name].push_back(qualified_name(key));
    }
  }
}

} // namespace

std::string name_in_answer(const Key& key, const Values& values) {
  const Key& section = section_key(key);
  return values[index_of(key)] == values[index_of(section)] ? qualified_name(section)
                                                            : std::string(key.name());
}

bool is_derived(const Key& key, const Target& target, const Values& values) {
  const bool is_constant = key.section() == "hardware" || key.rule == Rule::product;
  return is_constant && constant_value(key, target.entry, {}) == k_unknown &&
         values[index_of(key)] != k_unknown;
}

Partial<api::ShowResult> run_show(Context& context, const api::ShowRequest& request) {
  const std::vector<Target> targets = context.targets(request.targets);
  Partial<api::ShowResult> result;
  for_each_answer(targets, context.provider().values(targets), result.errors,
                  [&](const Target& target, const Values& values) {
                    add_target(target, values, result.value);
                  });
  for (const Key& key : section_keys()) {
    if (!key.caveat().empty()) {
      result.value.caveats.emplace(key.name(), key.caveat());
    }
  }
  result.value.toolchain = context.provider().identity();
  return result;
}

Value value_of(Context& context, const api::GetRequest& request) {
  const Key& key = key_named(request.key);
  const Target target = context.one_target(request.target);
  return known_value(key, target,
                     context.provider().values({&target, 1})[0].value()[index_of(key)]);
}

Partial<api::GetResult> run_get(Context& context, const api::GetRequest& request) {
  const Key& key = key_named(request.key);
  const Target target = context.one_target(request.target);
  const Values values = context.provider().values({&target, 1})[0].value();
  api::GetResult result{
      {context.provider().identity()}, target.name(), name_in_answer(key, values)};
  result.value = known_value(key, target, values[index_of(key)]);
  if (is_derived(key, target, values)) {
    result.derived = true;
  }
  return {result};
}

} // namespace libcaps
