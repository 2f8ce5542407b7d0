#include "output.hpp"
#include "printers.hpp"

#include <nlohmann/json.hpp>

namespace capsctl {
namespace {

void print_verdict(const std::string& target, const Json& entry, bool is_file) {
  const Json& accepted = entry["accepted"];
  const char* verdict = accepted == true ? "accepted" : "rejected";
  print_line("{}  {}  {}", target, accepted.is_null() ? "no answer" : verdict,
             trim(entry["source"].get_ref<const std::string&>()).substr(0, 300));
  const auto place = [&](const Json& item) {
    return is_file && !item["line"].is_null() ? fmt::format("    line {}: ", shown(item["line"]))
                                              : "    ";
  };
  for (const Json& diagnostic : entry["diagnostics"]) {
    const bool has_text = is_file && !diagnostic["text"].is_null();
    print_line("{}{}: {}{}", place(diagnostic), shown(diagnostic["severity"]),
               shown(diagnostic["message"]), has_text ? "  | " + shown(diagnostic["text"]) : "");
  }
  for (const Json& encoding : member(entry, "encodings")) {
    print_line("{}{}{}", place(encoding), shown(encoding["bytes"]),
               is_file ? "  | " + shown(encoding["text"]) : "");
    if (encoding.contains("problem")) {
      print_line("{}does not survive the round trip: {}  | {}", place(encoding),
                 shown(encoding["problem"]), shown(encoding["disassembly"]));
    }
  }
}

} // namespace

void print_asm(const Json& result, const Invocation& invocation) {
  for (const std::string& target : targets_in_order(result)) {
    for (const Json& entry : result["targets"][target]) {
      print_verdict(target, entry, invocation.argument().has("source"));
    }
  }
}

void print_has(const Json& result, const Invocation& /*invocation*/) {
  for (const std::string& target : targets_in_order(result)) {
    for (const Json& entry : result["targets"][target]) {
      const char* no =
          entry["status"] == "notOnThisGpu" ? "no (not on this GPU)" : "no (no such instruction)";
      print_line("{}  {}  {}", target, shown(entry["mnemonic"]),
                 entry["exists"] == true ? "yes" : no);
    }
  }
}

void print_isa(const Json& result, const Invocation& /*invocation*/) {
  const Strings targets = targets_in_order(result);
  for (const std::string& target : targets) {
    for (const Json& mnemonic : result["targets"][target]) {
      print_line("{}{}", targets.size() > 1 ? target + " " : "", shown(mnemonic));
    }
  }
  if (result["complete"] == false) {
    tell("this toolchain does not show its table of instructions, so the candidates came from "
         "others, and any that only it knows are missing");
  }
}

void print_spell(const Json& result, const Invocation& invocation) {
  print_text(result, invocation);
  for (const Json& problem : result["problems"]) {
    tell(fmt::format("line {}: {}  | {}", shown(problem["line"]), shown(problem["reason"]),
                     shown(problem["text"])));
  }
}

} // namespace capsctl
