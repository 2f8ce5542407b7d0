#include "output.hpp"
#include "printers.hpp"
#include "shown.hpp"

namespace capsctl {
namespace {

std::string set_aside_text(const api::SetAside& lines) {
  return lines.lines == 1 ? fmt::format("set aside: {} (line {})", lines.what, lines.line)
                          : fmt::format("set aside: {} ({} lines, from line {})", lines.what,
                                        lines.lines, lines.line);
}

// Such as "line 3" in the source itself, and "macros.inc:3" in a file that it includes.
std::string line_name(const std::optional<std::string>& file, std::optional<int64_t> line) {
  return file ? fmt::format("{}:{}", printable(*file), shown(line)) : "line " + shown(line);
}

void print_verdict(const std::string& target, const api::Verdict& verdict, bool is_file) {
  const char* word = verdict.accepted == true ? "accepted" : "rejected";
  print_line("{}  {}  {}", target, verdict.accepted ? word : "no answer",
             trim(verdict.source).substr(0, 300));
  for (const api::SetAside& lines : items_of(verdict.set_aside)) {
    print_line("    {}", set_aside_text(lines));
  }
  // An argument is its own only line, so only a line of a file is named and shown.
  const auto is_in_file = [is_file](const auto& item) { return is_file || item.file; };
  const auto place = [&](const auto& item) {
    const std::optional<int64_t> line = item.line;
    return is_in_file(item) && line ? fmt::format("    {}: ", line_name(item.file, line)) : "    ";
  };
  for (const api::Diagnostic& diagnostic : verdict.diagnostics) {
    print_line("{}{}: {}{}", place(diagnostic), diagnostic.severity, diagnostic.message,
               is_in_file(diagnostic) && diagnostic.text ? "  | " + *diagnostic.text : "");
  }
  for (const api::Encoding& encoding : items_of(verdict.encodings)) {
    if (is_file && !encoding.file) { // in one step, since there may be a million
      print_line("    line {}: {}  | {}", encoding.line, encoding.bytes, encoding.text);
    } else {
      print_line("{}{}{}", place(encoding), encoding.bytes,
                 encoding.file ? "  | " + encoding.text : "");
    }
    if (encoding.problem) {
      print_line("{}does not survive the round trip: {}  | {}", place(encoding), *encoding.problem,
                 shown(encoding.disassembly));
    }
  }
}

std::string why_lacking(const api::Existence& entry, uint32_t wave) {
  if (entry.stage == "frontEnd") {
    return "front end: " + shown(entry.message);
  }
  if (entry.stage) {
    return "back end: " + shown(entry.message) +
           (entry.needs ? fmt::format("; it needs {}, which is not enough", *entry.needs) : "");
  }
  if (entry.status == "notOnThisGpu") {
    return wave == 0 ? "not on this GPU" : fmt::format("not on this GPU in wave{}", wave);
  }
  return entry.status == "noSuchBuiltin" ? "no such builtin" : "no such instruction";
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

void print_has(const api::HasResult& result, const api::HasRequest& request) {
  for (const std::string& target : targets_in_order(result.targets)) {
    for (const api::Existence& entry : result.targets.at(target)) {
      print_line("{}  {}  {}", target, entry.mnemonic,
                 entry.exists ? "yes" : fmt::format("no ({})", why_lacking(entry, request.wave)));
    }
  }
}

bool says_no(const api::HasResult& result) {
  return any_entry(result.targets, [](const api::Existence& entry) { return !entry.exists; });
}

void print_isa(const api::IsaResult& result, const api::IsaRequest& /*request*/) {
  for (const std::string& target : targets_in_order(result.targets)) {
    const std::string start = result.targets.size() > 1 ? printable(target) + " " : "";
    std::string lines;
    for (const std::string& mnemonic : result.targets.at(target)) {
      lines.append(start).append(printable(mnemonic)) += '\n';
    }
    print(lines);
  }
}

bool says_no(const api::IsaResult& result) {
  return !any_entry(result.targets, [](const std::string&) { return true; });
}

void print_spell(const api::SpellResult& result, const api::SpellRequest& /*request*/) {
  print(result.text);
  for (const api::SetAside& lines : items_of(result.set_aside)) {
    tell(set_aside_text(lines));
  }
  for (const api::SpellingProblem& problem : result.problems) {
    tell(fmt::format("{}: {}  | {}", line_name(problem.file, problem.line), shown(problem.reason),
                     shown(problem.text)));
  }
}

bool says_no(const api::SpellResult& result) { return !result.problems.empty(); }

} // namespace capsctl
