// The catalogue's keys for a target, and the targets and toolchains that there are.
#include "engine/snapshot.hpp"
#include "queries/operations.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

void keep_where(std::vector<Target>& targets, Json& result, const auto& answers, auto holds) {
  std::vector<Target> kept;
  for (size_t index = 0; index < targets.size(); ++index) {
    try {
      if (holds(targets[index], answers[index].value())) {
        kept.push_back(targets[index]);
      }
    } catch (const Error& error) {
      add_error(result, error);
    }
  }
  targets = std::move(kept);
}

// A key wins over a mnemonic of the same name, unless the catalogue says that it misleads.
void keep_those_with(Context& context, const std::string& name, std::vector<Target>& targets,
                     Json& result) {
  const Key* key = find_key(name);
  const bool could_be_mnemonic = is_mnemonic(lower(name)) && contains(name, "_");
  if (key != nullptr && !(name == lower(name) && could_be_mnemonic && !key->caveat.empty())) {
    keep_where(targets, result, context.provider().values(targets),
               [key](const Target& target, const Values& values) {
                 const Value value = values[index_of(*key)];
                 return value != k_absent && known_value(*key, target, value) != 0;
               });
    return;
  }
  if (!could_be_mnemonic) {
    key_named(name);
  }
  const auto answers = context.provider().existence(targets, {lower(name)});
  const auto is_unknown = [](const Result<std::string>& answer) {
    return answer.error() == nullptr &&
           answer.value()[0] == static_cast<char>(Existence::unknown_name);
  };
  if (std::ranges::any_of(answers, is_unknown)) {
    throw Error(CAPS_BAD_INPUT, "{} is neither a key nor an instruction that {} knows{}",
                quote(name), context.provider().path(), key_suggestion(name));
  }
  keep_where(targets, result, answers, [](const Target&, const std::string& answer) {
    return answer[0] == static_cast<char>(Existence::exists);
  });
}

} // namespace

Value value_of(Context& context, const Target& target, const Key& key) {
  const auto answers = context.provider().values({&target, 1});
  return known_value(key, target, answers[0].value()[index_of(key)]);
}

Json operations::show(Context& context, const Arguments& arguments) {
  const std::vector<Target> named = context.targets(arguments.with("targets").texts("targets"));
  const auto answers = context.provider().values(named);
  Json result = context.new_result();
  add_by_target(result, named, answers, [&](const Target& target, const Values& values) {
    if (target.entry == nullptr) {
      add_error(result, Error(CAPS_NOT_KNOWN,
                              "the catalogue does not cover {}, so it has only its probed keys",
                              target.processor));
    }
    return sections_of(values);
  });
  Json& caveats = result["caveats"] = Json::object();
  for (const Key& key : k_keys) {
    if (!key.caveat.empty()) {
      caveats.emplace(key.name, key.caveat);
    }
  }
  return result;
}

Json operations::get(Context& context, const Arguments& arguments) {
  const Key& key = key_named(arguments.with("key").text("key"));
  const Target target = context.one_target(arguments.with("target").text("target"));
  const Value value = value_of(context, target, key);
  Json result = context.new_result();
  result["target"] = target.name();
  result["key"] = fmt::format("{}.{}", section_key(key).section, key.name);
  result["value"] = value;
  return result;
}

Json operations::targets(Context& context, const Arguments& arguments) {
  const Strings lists = arguments.texts("targets");
  std::vector<Target> named = context.targets(lists.empty() ? Strings{"all"} : lists);
  Json result;
  for (const Target& target : named) {
    // Only a toolchain can say whether a name outside the catalogue is a target at all.
    if (target.entry == nullptr) {
      (void)context.provider().values({&target, 1})[0].value();
    }
  }
  context.limit_work(arguments["with"].size(), "keys and mnemonics", named);
  for (const std::string& name : arguments.texts("with")) {
    keep_those_with(context, name, named, result);
  }
  Json& names = result["targets"] = Json::array();
  for (const Target& target : named) {
    names.push_back(target.name());
  }
  return result;
}

Json operations::toolchains(Context& context, const Arguments& arguments) {
  Json result{{"toolchains", Json::array()}, {"unusable", Json::array()}};
  for (const auto& session : context.toolchains().all()) {
    if (arguments.flag("comgrOnly") && session->toolchain().backend != Backend::comgr) {
      continue;
    }
    try {
      const Description description = session->description(context.reach());
      Json entry = toolchain_json(description, session->toolchain().path);
      entry["targets"] = description.targets;
      result["toolchains"].push_back(std::move(entry));
    } catch (const Error& error) {
      result["unusable"].push_back({{"path", session->toolchain().path}, {"reason", error.what()}});
    }
  }
  return result;
}

} // namespace libcaps
