#include "output.hpp"
#include "printers.hpp"

#include <nlohmann/json.hpp>

namespace capsctl {
namespace {

void print_device_table(const Json& devices) {
  Table table({">NODE", "TARGET", "RUNS AS", ">CUS", ">XCCS", ">WAVE", ">LDS", ">VRAM", ">MHZ",
               "PCI", ">CARD", "KIND", "NAME"});
  for (const Json& device : devices) {
    const bool is_overridden = !device["overriddenBy"].is_null();
    std::string kind = device["integrated"] == true ? "integrated" : "discrete";
    kind = device["integrated"].is_null() ? "-" : kind;
    table.add_row(
        {shown(device["node"]), shown(device["target"]),
         shown(device["targetId"]) + (is_overridden ? " by " + shown(device["overriddenBy"]) : ""),
         shown(device["computeUnits"]), shown(device["xccs"]), shown(device["waveSize"]),
         shown_bytes(device["ldsBytes"]), shown_bytes(device["vramBytes"]),
         shown(device["clockMhz"]), shown(device["pci"]), shown(device["card"]),
         device["partitions"] > 1 ? "partition" : kind, shown(device["name"])},
        is_overridden);
  }
  table.print();
}

void print_runtime(const Json& runtime) {
  if (runtime.contains("unavailable")) {
    print_line("The HSA runtime was not asked: {}", shown(runtime["unavailable"]));
  } else if (runtime["disagreements"].empty()) {
    print_line("The HSA runtime agrees, with {} GPUs.", runtime["gpus"].size());
  }
  for (const Json& difference : runtime["disagreements"]) {
    print_line("The HSA runtime disagrees on {}{}: {}, not {}", shown(difference["fact"]),
               difference["node"].is_null() ? "" : " of node " + shown(difference["node"]),
               shown(difference["runtime"]), shown(difference["topology"]));
  }
}

std::string registers_in_words(const Json& by_wave) {
  Strings waves;
  for (const auto& [wave, registers] : by_wave.items()) {
    std::string text = wave + ":";
    for (const auto& [operand, count] : registers.items()) {
      text += fmt::format(" {}{}", operand, shown(count));
    }
    waves.push_back(text);
  }
  return join(waves, "; ");
}

} // namespace

void print_devices(const Json& result, const Invocation& invocation) {
  if (const Json& driver = result["driver"]; !driver.is_null()) {
    print_line("Driver amdgpu: version {}, DRM {}, kernel {}", shown(member(driver, "version")),
               shown(member(driver, "drmVersion")), shown(member(driver, "kernel")));
  }
  if (result["devices"].empty()) {
    print_line("No GPU: {}", shown(result["reason"]));
  } else {
    print_device_table(result["devices"]);
  }
  if (!result["selectedBy"].empty()) {
    print_line("Chosen by {}", shown(result["selectedBy"]));
  }
  if (!result["hidden"].empty()) {
    print_line("{} hidden:", result["hidden"].size());
  }
  for (const Json& gpu : result["hidden"]) {
    print_line("  node {} ({}): {}", shown(gpu["node"]), shown(gpu["target"]),
               shown(gpu["reason"]));
  }
  for (const Json& gpu : result["otherGpus"]) {
    print_line("Not in KFD: {} {} {}", shown(gpu["pci"]), shown(gpu["deviceId"]),
               shown(gpu["name"]));
  }
  if (result.contains("runtime")) {
    print_runtime(result["runtime"]);
  }
  if (invocation.argument().has("record")) {
    tell("wrote " + printable(invocation.argument().text("record")));
  }
}

void print_occupancy(const Json& result, const Invocation& /*invocation*/) {
  print_line("{} waves per SIMD in wave{}, limited by {}; {} workgroups fit",
             shown(result["wavesPerSimd"]), shown(result["wave"]), shown(result["limitedBy"]),
             shown(result["workgroups"]));
}

void print_matrix(const Json& result, const Invocation& /*invocation*/) {
  Table table({"TARGET", "INSTRUCTION", "MxNxK", ">BLOCKS", "A", "B", "D", ">CYCLES", "REGISTERS",
               "ACCEPTED LINE"});
  Strings without;
  for (const std::string& target : targets_in_order(result)) {
    for (const Json& item : result["targets"][target]) {
      table.add_row({target, shown(item["mnemonic"]),
                     fmt::format("{}x{}x{}", shown(item["m"]), shown(item["n"]), shown(item["k"])),
                     shown(item["blocks"]),
                     shown(item["aType"]) + (item["sparse"] == true ? " sparse" : ""),
                     shown(item["bType"]), shown(item["dType"]), shown(item["cycles"]),
                     registers_in_words(item["registers"]), shown(item["example"])});
    }
    if (result["targets"][target].empty()) {
      without.push_back(target);
    }
  }
  table.print();
  if (!without.empty()) {
    tell("no such matrix instructions on " + join(without, ", "));
  }
}

void print_audit(const Json& result, const Invocation& /*invocation*/) {
  print_line("Audited {} targets against {}: {} differences", shown(result["targets"]),
             toolchain_in_words(result["toolchain"]), result["differences"].size());
  Table table({"TARGET", "FACT", ">OURS", ">THEIRS"});
  for (const Json& item : result["differences"]) {
    table.add_row(
        {shown(item["target"]), shown(item["fact"]), shown(item["ours"]), shown(item["theirs"])});
  }
  table.print();
  for (const auto& [list, label] : {std::pair("staleErrors", "No longer applies: "),
                                    {"knownErrors", "Known error of the toolchain: "}}) {
    for (const Json& known : result[list]) {
      print_line("{}{} ({})", label, shown(known["reason"]), shown(known["targets"]));
    }
  }
  for (const Json& probe : result["deadProbes"]) {
    const std::string source = probe["source"];
    print_line("No target accepts this probe of {}: {}", shown(probe["key"]),
               source.substr(0, source.find('\n')));
  }
}

} // namespace capsctl
