#include "engine/snapshot.hpp"
#include "output.hpp"
#include "printers.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

namespace capsctl {

std::string toolchain_in_words(const Json& toolchain) {
  return fmt::format("{} {} ({})", shown(toolchain.at("kind")), shown(toolchain.at("version")),
                     shown(toolchain.at("path")));
}

Strings targets_in_order(const Json& result) {
  Strings names;
  for (const auto& target : result.at("targets").items()) {
    names.push_back(target.key());
  }
  std::ranges::sort(names, precedes);
  return names;
}

void print_show(const Json& result, const Invocation& invocation) {
  const Strings targets = targets_in_order(result);
  if (targets.empty()) {
    return;
  }
  Strings headings{"SECTION", "KEY"};
  for (const std::string& target : targets) {
    headings.push_back(">" + target);
  }
  Table table(headings);
  std::vector<const Key*> misleading;
  for (const Key& key : section_keys()) {
    Strings cells{std::string(key.section),
                  fmt::format("{}{}", key.name, key.caveat.empty() ? "" : "*")};
    for (const std::string& target : targets) {
      cells.push_back(shown(member(result["targets"][target].at(key.section), key.name)));
    }
    const auto is_first = [&](const std::string& cell) { return cell == cells[2]; };
    const bool differs = !std::all_of(cells.begin() + 2, cells.end(), is_first);
    if (differs || (cells[2] != "-" && !invocation.setting().flag("differences"))) {
      table.add_row(cells, differs);
      if (!key.caveat.empty()) {
        misleading.push_back(&key);
      }
    }
  }
  print_line("Answers from {}", toolchain_in_words(result["toolchain"]));
  print("\n");
  table.print();
  print(misleading.empty() ? "" : "\n");
  for (const Key* key : misleading) {
    print_line("* {}: {}", key->name, key->caveat);
  }
}

void print_get(const Json& result, const Invocation& /*invocation*/) {
  print_line("{}", result.at("value").get<Value>());
}

void print_explain(const Json& result, const Invocation& /*invocation*/) {
  print_line("{} on {} is {}", shown(result["key"]), shown(result["target"]),
             result["value"].is_null() ? "absent" : shown(result["value"]));
  print("\n");
  print_line("meaning    {}", shown(result["meaning"]));
  if (!result["caveat"].is_null()) {
    print_line("caveat     {}", shown(result["caveat"]));
  }
  print_line("rule       {}", shown(result["rule"]));
  print_line("source     {}", shown(result["source"]));
  print_line("toolchain  {}", toolchain_in_words(result["toolchain"]));
  print_line("reproduce  {}", shown(result["command"]));
  for (const Json& probe : result["probes"]) {
    print(fmt::format("\n{}\n", probe["source"].get<std::string>()));
    print_line("  {} in wave{}{}", probe["accepted"] == true ? "accepted" : "rejected",
               shown(probe["wave"]),
               probe["message"].is_null() ? "" : ": " + shown(probe["message"]));
    print(fmt::format("  $ {}\n", probe["command"].get<std::string>()));
  }
}

void print_toolchains(const Json& result, const Invocation& /*invocation*/) {
  Table table({"ID", "KIND", "VERSION", ">TARGETS", "PATH"});
  for (const Json& toolchain : result["toolchains"]) {
    table.add_row({shown(toolchain["id"]), shown(toolchain["kind"]), shown(toolchain["version"]),
                   std::to_string(toolchain["targets"].size()), shown(toolchain["path"])});
  }
  table.print();
  for (const Json& toolchain : result["unusable"]) {
    tell("unusable: " + shown(toolchain["reason"]));
  }
  if (result["toolchains"].empty()) {
    tell("no ROCm or LLVM with an AMD GPU assembler was found");
  }
}

void print_targets(const Json& result, const Invocation& /*invocation*/) {
  for (const Json& name : result["targets"]) {
    print_line("{}", shown(name));
  }
}

void print_changes(const Json& differences, std::string_view indent) {
  for (const auto& [list, label] : {std::pair("targetsAdded", "added"), {"targetsGone", "gone"}}) {
    if (!differences[list].empty()) {
      print_line("{}targets {}: {}", indent, label, shown(differences[list]));
    }
  }
  // One line for a change that many targets share.
  std::map<std::string, Strings> targets_of;
  for (const Json& change : differences["changes"]) {
    std::string what = fmt::format("{} -> {}", shown(change["from"]), shown(change["to"]));
    if (change["from"].is_null() || change["to"].is_null()) {
      what = change["to"].is_null() ? "gone, was " + shown(change["from"])
                                    : "added as " + shown(change["to"]);
    }
    targets_of[fmt::format("{}: {}", shown(change["key"]), what)].push_back(
        shown(change["target"]));
  }
  for (const auto& [change, targets] : targets_of) {
    print_line("{}{}  ({})", indent, change, join(targets, ", "));
  }
  for (const Json& set : differences["instructions"]) {
    for (const char* list : {"added", "gone"}) {
      for (const Json& mnemonic : set[list]) {
        print_line("{}{}: {}  ({})", indent, shown(mnemonic), list, shown(set["target"]));
      }
    }
  }
}

void print_differences(const Json& result, const Invocation& invocation) {
  print_changes(result, "");
  if (member(result, "updated") == true) {
    tell("wrote " + printable(invocation.argument().text("baseline")));
  } else if (result["same"] == true) {
    tell("no differences");
  }
}

void print_snapshot(const Json& result, const Invocation& /*invocation*/) {
  print(snapshot_text(result));
}

void print_text(const Json& result, const Invocation& /*invocation*/) {
  print(result["text"].get_ref<const std::string&>());
}

} // namespace capsctl
