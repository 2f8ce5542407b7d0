#include "output.hpp"
#include "printers.hpp"
#include "shown.hpp"

namespace capsctl {
namespace {

// A line starts with its target only where there are several.
template <typename T> std::string label_of(const std::string& target, const ByName<T>& by_target) {
  return by_target.size() > 1 ? target + " " : "";
}

} // namespace

void print_builtins(const api::BuiltinsResult& result, const api::BuiltinsRequest& request) {
  for (const std::string& target : targets_in_order(result.targets)) {
    for (const std::string& name : result.targets.at(target)) {
      const bool has_signature = request.signatures && result.signatures.contains(name);
      print_line("{}{}{}", label_of(target, result.targets), name,
                 has_signature ? "  " + result.signatures.at(name) : "");
    }
  }
}

bool says_no(const api::BuiltinsResult& result) {
  return std::ranges::all_of(result.targets, [](const auto& item) { return item.second.empty(); });
}

void print_flags(const api::FlagsResult& result, const api::FlagsRequest& /*request*/) {
  for (const std::string& target : targets_in_order(result.targets)) {
    for (const api::FlagVerdict& verdict : result.targets.at(target)) {
      print_line("{}  {}  {}", target, verdict.status.value_or("no answer"), verdict.flag);
      const std::string words = verdict.message.value_or("");
      for (const std::string_view line : split(words, "\n")) {
        print_line("    {}", line);
      }
    }
  }
}

bool says_no(const api::FlagsResult& result) {
  return std::ranges::any_of(result.targets, [](const auto& item) {
    return std::ranges::any_of(
        item.second, [](const api::FlagVerdict& verdict) { return verdict.status != "accepted"; });
  });
}

void print_macros(const api::MacrosResult& result, const api::MacrosRequest& /*request*/) {
  for (const std::string& target : targets_in_order(result.targets)) {
    for (const auto& [name, value] : result.targets.at(target)) {
      print_line("{}#define {} {}", label_of(target, result.targets), name, value);
    }
  }
}

void print_compile(const api::CompileResult& result, const api::CompileRequest& /*request*/) {
  for (const std::string& target : targets_in_order(result.targets)) {
    const api::CompileVerdict& verdict = result.targets.at(target);
    print_line("{}  {}{}", target, verdict.compiles ? "compiles" : "does not compile",
               verdict.compiles || verdict.headers ? "" : " (without ROCm's headers)");
    for (const api::CompilerDiagnostic& each : verdict.diagnostics) {
      print_line("    {}{}: {}",
                 each.file ? fmt::format("{}:{}: ", *each.file, shown(each.line)) : "",
                 each.severity, each.message);
    }
  }
}

bool says_no(const api::CompileResult& result) {
  return std::ranges::any_of(result.targets,
                             [](const auto& item) { return !item.second.compiles; });
}

} // namespace capsctl
