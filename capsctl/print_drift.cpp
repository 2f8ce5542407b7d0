#include "engine/snapshot.hpp"
#include "output.hpp"
#include "printers.hpp"
#include "shown.hpp"

namespace capsctl {
namespace {

// For a key or a macro.
std::string values_in_words(const auto& change) {
  if (change.from && change.to) {
    return fmt::format("{} -> {}", *change.from, *change.to);
  }
  return change.to ? "added as " + shown(change.to) : "gone, was " + shown(change.from);
}

std::string change_in_words(const api::KeyChange& change) {
  const auto side = [](std::optional<Value> value) { return value ? shown(value) : "not known"; };
  return change.not_known ? side(change.from) + " -> " + side(change.to) : values_in_words(change);
}

} // namespace

void print_changes(const api::Differences& differences, std::string_view indent) {
  for (const auto& [targets, label] :
       {std::pair(differences.targets_added, "added"), {differences.targets_gone, "gone"}}) {
    if (!targets.empty()) {
      print_line("{}targets {}: {}", indent, label, shown(targets));
    }
  }
  // A change that many targets share takes one line.
  ByName<Strings> targets_of;
  for (const api::KeyChange& change : differences.changes) {
    targets_of[change.key + ": " + change_in_words(change)].push_back(change.target);
  }
  for (const api::InstructionChanges& set : differences.builtins) {
    for (const auto& [names, label] : {std::pair(&set.added, ": added"), {&set.gone, ": gone"}}) {
      for (const std::string& name : *names) {
        targets_of[name + label].push_back(set.target);
      }
    }
  }
  for (const api::MacroChange& change : differences.macros) {
    targets_of[change.macro + ": " + values_in_words(change)].push_back(change.target);
  }
  for (const auto& [change, targets] : targets_of) {
    print_line("{}{}  ({})", indent, change, shown(targets));
  }
  for (const api::InstructionChanges& set : differences.instructions) {
    for (const auto& [mnemonics, label] : {std::pair(&set.added, "added"), {&set.gone, "gone"}}) {
      for (const std::string& mnemonic : *mnemonics) {
        print_line("{}{}: {}  ({})", indent, mnemonic, label, set.target);
      }
    }
  }
}

void print_snapshot(const Snapshot& result, const api::SnapshotRequest& /*request*/) {
  print(snapshot_text(result));
}

void print_diff(const api::DiffResult& result, const api::DiffRequest& /*request*/) {
  print_changes(result, "");
  if (result.same) {
    tell("no differences");
  }
}

bool says_no(const api::DiffResult& result) { return !result.same; }

void print_check(const api::CheckResult& result, const api::CheckRequest& request) {
  print_changes(result, "");
  if (result.updated || result.same) {
    tell(result.updated ? "wrote " + shown(request.baseline) : "no differences");
  }
}

bool says_no(const api::CheckResult& result) { return !result.same && !result.updated; }

} // namespace capsctl
