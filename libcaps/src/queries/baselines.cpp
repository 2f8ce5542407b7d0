// Snapshots, and what differs between two sets of answers.
#include "engine/snapshot.hpp"
#include "queries/operations.hpp"
#include "toolchain/binary.hpp"

#include <algorithm>
#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace libcaps {
namespace {

Strings names_in_order(const Json& before, const Json& after) {
  Strings names;
  for (const Json* side : {&before, &after}) {
    for (const auto& entry : side->items()) {
      if (side == &before || !before.contains(entry.key())) {
        names.push_back(entry.key());
      }
    }
  }
  std::ranges::sort(names, precedes);
  return names;
}

Json only_in(const Json& sorted, const Json& other_sorted) {
  Json names = Json::array();
  std::set_difference(sorted.begin(), sorted.end(), other_sorted.begin(), other_sorted.end(),
                      std::back_inserter(names));
  return names;
}

// An editor may turn true into 1; both say the same.
Json as_number(const Json& value) {
  return value.is_boolean() ? Json(value == true ? 1 : 0) : value;
}

void compare_entries(const std::string& name, const Json& before, const Json& after, Json& result) {
  for (const std::string_view section : k_sections) {
    const Json& old_keys = member(before, section);
    const Json& new_keys = member(after, section);
    for (const std::string& key :
         old_keys == new_keys ? Strings() : names_in_order(old_keys, new_keys)) {
      const Json from = as_number(member(old_keys, key));
      const Json to = as_number(member(new_keys, key));
      if (from != to) {
        result["changes"].push_back({{"target", name},
                                     {"key", fmt::format("{}.{}", section, key)},
                                     {"from", from},
                                     {"to", to}});
      }
    }
  }
  if (before.contains("isa") && after.contains("isa") && before["isa"] != after["isa"]) {
    result["instructions"].push_back({{"target", name},
                                      {"added", only_in(after["isa"], before["isa"])},
                                      {"gone", only_in(before["isa"], after["isa"])}});
  }
}

// The snapshot entries of those of `wanted` that the provider knows. Any other failure throws.
Json known_entries(Provider& provider, std::vector<Target> wanted, bool with_isa) {
  const Description toolchain = provider.description();
  std::erase_if(wanted, [&](const Target& target) { return !toolchain.knows(target.processor); });
  return make_snapshot(provider, wanted, with_isa)["targets"];
}

bool names_target(const std::string& name) {
  const std::string typed = lower(name);
  return !typed.empty() && !contains(typed, "/") && !typed.ends_with(".json") && typed != "-" &&
         (typed.starts_with("gfx") || typed.starts_with("amdgcn-amd-amdhsa--") ||
          typed == "native" || !is_letter(typed[0])) &&
         !S_ISREG(FileStamp::of(name).mode);
}

bool names_snapshot(const std::string& name) {
  const FileStamp file = FileStamp::of(name);
  if (!file.exists() || S_ISDIR(file.mode)) {
    return name == "-" || lower(name).ends_with(".json");
  }
  return !S_ISREG(file.mode) || inspect_binary(name).form == Binary::Form::other;
}

// A file is taken as it is, with any keys that this catalogue does not have.
Json entries_in_file(Context& context, const std::string& path, const Strings& lists,
                     bool with_isa) {
  Json all = read_snapshot(path)["targets"];
  Json entries = Json::object();
  for (const Target& target : lists.empty() ? std::vector<Target>() : context.targets(lists)) {
    if (all.contains(target.name())) {
      entries[target.name()] = all[target.name()];
    }
  }
  for (Json& entry : lists.empty() ? all : entries) {
    if (with_isa && !entry.contains("isa")) {
      throw Error(CAPS_BAD_INPUT, "{} was made without --isa", quote(path));
    }
    entry.erase(with_isa ? "" : "isa");
  }
  return lists.empty() ? all : entries;
}

// One side of a diff: a snapshot or a toolchain.
Json entries_of(Context& context, const std::string& name, const Strings& lists, bool with_isa) {
  if (names_snapshot(name)) {
    return entries_in_file(context, name, lists, with_isa);
  }
  std::shared_ptr<Provider> provider;
  try {
    provider = context.provider_for(name);
  } catch (const Error& error) {
    throw Error(FileStamp::of(name).exists() ? error.status() : CAPS_BAD_INPUT,
                "{} is no snapshot, target or toolchain: {}", quote(name), error.what());
  }
  Context own(context.toolchains(), provider);
  return known_entries(*provider, own.targets(lists.empty() ? Strings{"all"} : lists), with_isa);
}

// Two updates of one baseline, for different targets, must not lose each other's.
Fd lock_folder_of(const std::string& path) {
  Fd folder(open(folder_of(absolute_path(path)).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  TEMP_FAILURE_RETRY(flock(folder.get(), LOCK_EX));
  return folder;
}

} // namespace

Json compare_targets(const Json& before, const Json& after) {
  Json result{{"targetsAdded", Json::array()},
              {"targetsGone", Json::array()},
              {"changes", Json::array()},
              {"instructions", Json::array()}};
  for (const std::string& name : names_in_order(before, after)) {
    if (before.contains(name) && after.contains(name)) {
      compare_entries(name, before[name], after[name], result);
    } else {
      result[after.contains(name) ? "targetsAdded" : "targetsGone"].push_back(name);
    }
  }
  result["same"] = std::all_of(result.begin(), result.end(), std::mem_fn(&Json::empty));
  return result;
}

Json operations::snapshot(Context& context, const Arguments& arguments) {
  const std::vector<Target> named = context.targets(arguments.with("targets").texts("targets"));
  return make_snapshot(context.provider(), named, arguments.flag("isa"));
}

Json operations::diff(Context& context, const Arguments& arguments) {
  const std::string& a = arguments.with("a").text("a");
  const std::string& b = arguments.with("b").text("b");
  const bool with_isa = arguments.flag("isa");
  if (names_target(a) && names_target(b)) {
    const std::array both{context.one_target(a), context.one_target(b)};
    Json entries = make_snapshot(context.provider(), both, with_isa)["targets"];
    const std::string name = fmt::format("{} -> {}", both[0].name(), both[1].name());
    return compare_targets({{name, entries[both[0].name()]}}, {{name, entries[both[1].name()]}});
  }
  if (names_target(a) || names_target(b)) {
    throw Error(CAPS_BAD_INPUT, "a target can be compared only with a target; to compare one "
                                "target in two toolchains or snapshots, name it with --targets");
  }
  Strings lists = arguments.texts("targets");
  if (lower(join(lists, " ")) == "all") { // each side's own
    lists.clear();
  }
  const Json before = entries_of(context, a, lists, with_isa);
  const Json after = entries_of(context, b, lists, with_isa);
  if (before.empty() && after.empty()) {
    throw Error(CAPS_UNSUPPORTED_TARGET, "neither side knows any of the targets");
  }
  return compare_targets(before, after);
}

Json operations::check(Context& context, const Arguments& arguments) {
  const std::string& path = arguments.with("baseline").text("baseline");
  const bool updates = arguments.flag("update");
  const Strings lists = arguments.texts("targets");
  if (updates && path == "-") {
    throw Error(CAPS_BAD_INPUT, "a baseline on stdin cannot be updated");
  }
  const Fd lock = updates ? lock_folder_of(path) : Fd();
  const bool is_new = updates && !lists.empty() && !FileStamp::of(path).exists();
  Json kept = is_new ? Json::object() : read_snapshot(path)["targets"];

  std::vector<Target> named;
  if (lists.empty()) {
    for (const auto& entry : kept.items()) {
      named.push_back(parse_target(entry.key()));
    }
  } else {
    named = context.targets(lists);
  }
  Json before = Json::object();
  for (const Target& target : named) {
    if (kept.contains(target.name())) {
      before[target.name()] = std::move(kept[target.name()]);
      kept.erase(target.name());
    } else {
      (void)context.provider().values({&target, 1})[0].value(); // a typing error is no "gone"
    }
  }
  const auto has_isa = [](const Json& entry) { return entry.contains("isa"); };
  const bool with_isa = arguments.flag("isa") || std::ranges::any_of(before, has_isa) ||
                        std::ranges::any_of(kept, has_isa);
  if (arguments.flag("isa") && !updates && !std::ranges::all_of(before, has_isa)) {
    throw Error(CAPS_BAD_INPUT, "{} was made without --isa", quote(path));
  }
  const Json after = known_entries(context.provider(), named, with_isa);
  Json result = compare_targets(before, after);
  result.update(context.new_result());
  result["updated"] = updates;
  if (updates) {
    kept.update(after);
    if (kept.empty()) {
      throw Error(CAPS_UNSUPPORTED_TARGET,
                  "{} knows none of the baseline's targets, so it is left as it is",
                  context.provider().path());
    }
    Json baseline = make_snapshot(context.provider(), {}, false);
    baseline["targets"] = std::move(kept);
    replace_file(path, snapshot_text(baseline));
  }
  return result;
}

} // namespace libcaps
