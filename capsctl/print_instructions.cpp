#include "output.hpp"
#include "printers.hpp"
#include "shown.hpp"

namespace capsctl {
namespace {

void print_verdict(const std::string& target, const api::Verdict& verdict, bool is_file) {
  const char* word = verdict.accepted == true ? "accepted" : "rejected";
  print_line("{}  {}  {}", target, verdict.accepted ? word : "no answer",
             trim(verdict.source).substr(0, 300));
  const auto place = [is_file](std::optional<int64_t> line) {
    return is_file && line ? fmt::format("    line {}: ", *line) : "    ";
  };
  for (const api::Diagnostic& diagnostic : verdict.diagnostics) {
    print_line("{}{}: {}{}", place(diagnostic.line), diagnostic.severity, diagnostic.message,
               is_file && diagnostic.text ? "  | " + *diagnostic.text : "");
  }
  for (const api::Encoding& encoding : items_of(verdict.encodings)) {
    print_line("{}{}{}", place(encoding.line), encoding.bytes,
               is_file ? "  | " + encoding.text : "");
    if (encoding.problem) {
      print_line("{}does not survive the round trip: {}  | {}", place(encoding.line),
                 *encoding.problem, shown(encoding.disassembly));
    }
  }
}

template <typename T> bool any_entry(const ByName<std::vector<T>>& by_target, auto holds) {
  return std::ranges::any_of(
      by_target, [&](const auto& item) { return std::ranges::any_of(item.second, holds); });
}

} // namespace

void print_assemble(const api::AssembleResult& result, const api::AssembleRequest& request) {
  for (const std::string& target : targets_in_order(result.targets)) {
    for (const api::Verdict& verdict : result.targets.at(target)) {
      print_verdict(target, verdict, request.source.has_value());
    }
  }
}

bool says_no(const api::AssembleResult& result) {
  return any_entry(result.targets, [](const api::Verdict& verdict) {
    return verdict.accepted == false ||
           std::ranges::any_of(items_of(verdict.encodings),
                               [](const api::Encoding& each) { return each.problem.has_value(); });
  });
}

void print_has(const api::HasResult& result, const api::HasRequest& /*request*/) {
  for (const std::string& target : targets_in_order(result.targets)) {
    for (const api::Existence& entry : result.targets.at(target)) {
      const char* no =
          entry.status == "notOnThisGpu" ? "no (not on this GPU)" : "no (no such instruction)";
      print_line("{}  {}  {}", target, entry.mnemonic, entry.exists ? "yes" : no);
    }
  }
}

bool says_no(const api::HasResult& result) {
  return any_entry(result.targets, [](const api::Existence& entry) { return !entry.exists; });
}

void print_isa(const api::IsaResult& result, const api::IsaRequest& /*request*/) {
  for (const std::string& target : targets_in_order(result.targets)) {
    for (const std::string& mnemonic : result.targets.at(target)) {
      print_line("{}{}", result.targets.size() > 1 ? target + " " : "", mnemonic);
    }
  }
}

bool says_no(const api::IsaResult& result) {
  return !any_entry(result.targets, [](const std::string&) { return true; });
}

void print_spell(const api::SpellResult& result, const api::SpellRequest& /*request*/) {
  print(result.text);
  for (const api::SpellingProblem& problem : result.problems) {
    tell(fmt::format("line {}: {}  | {}", shown(problem.line), shown(problem.reason),
                     shown(problem.text)));
  }
}

bool says_no(const api::SpellResult& result) { return !result.problems.empty(); }

} // namespace capsctl
