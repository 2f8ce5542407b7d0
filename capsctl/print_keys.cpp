#include "output.hpp"
#include "printers.hpp"
#include "shown.hpp"

namespace capsctl {

void print_get(const api::GetResult& result, const api::GetRequest& /*request*/) {
  print_line("{}", result.value);
}

void print_explain(const api::ExplainResult& result, const api::ExplainRequest& /*request*/) {
  print_line("{} on {} is {}", result.key, result.target,
             result.value ? shown(result.value) : "absent");
  print("\n");
  print_line("meaning    {}", result.meaning);
  if (const auto& builtin = result.builtin; builtin && builtin->signature) {
    print_line("signature  {}", *builtin->signature);
    print_line("needs      {}", builtin->needs.value_or("no target feature"));
    if (builtin->stage) {
      print_line("refused    in the {} end", builtin->stage == "frontEnd" ? "front" : "back");
    }
  }
  if (const auto& other = result.other) {
    print_line("unlike     {}, which {}: {}", other->key,
               other->value ? "is " + shown(other->value) : "has no value", other->meaning);
  }
  if (result.caveat) {
    print_line("caveat     {}{}",
               contains(result.key, ".") ? "" : "of the value with its section: ", *result.caveat);
  }
  print_line("rule       {}", result.rule);
  print_line("source     {}", result.source);
  print_line("toolchain  {}", shown(result.toolchain));
  print_line("reproduce  {}", result.command);
  for (const api::Probe& probe : result.probes) {
    print("\n" + probe.source + "\n");
    print_line("  {} in wave{}{}", probe.accepted ? "accepted" : "rejected", probe.wave,
               probe.message ? ": " + *probe.message : "");
    print("  $ " + probe.command + "\n");
  }
}

void print_targets(const api::TargetsResult& result, const api::TargetsRequest& /*request*/) {
  print(result.text.value_or(result.targets.empty() ? "" : join(result.targets, "\n") + "\n"));
  if (result.targets.empty()) {
    for (const auto& [target, reason] : result.dropped) {
      tell(fmt::format("{} is left out: {}", target, shown(reason)));
    }
  }
}

bool says_no(const api::TargetsResult& result) { return result.targets.empty(); }

void print_toolchains(const api::ToolchainsResult& result,
                      const api::ToolchainsRequest& /*request*/) {
  Table table({"ID", "KIND", "VERSION", ">TARGETS", "PATH"});
  for (const api::InstalledToolchain& toolchain : result.toolchains) {
    table.add_row({toolchain.id, toolchain.kind, shown(toolchain.version),
                   std::to_string(toolchain.targets.size()), shown(toolchain.path)});
  }
  table.print();
  for (const api::UnusableToolchain& toolchain : result.unusable) {
    tell("unusable: " + shown(toolchain.reason));
  }
  if (result.toolchains.empty()) {
    tell("no ROCm or LLVM with an AMD GPU assembler was found");
  }
}

void print_export(const api::ExportResult& result, const api::ExportRequest& /*request*/) {
  print(result.text);
}

} // namespace capsctl
