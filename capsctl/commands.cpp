#include "fleet/fleet.hpp"
#include "printers.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace capsctl {
namespace {

using enum Option::Kind;

template <size_t count> consteval auto options(const Option (&list)[count]) {
  return std::to_array(list);
}

constexpr Option k_target{"TARGET", "target", text, "such as gfx942, 9.4.2 or native"};
constexpr Option k_target_list{"TARGETS", "targets", text,
                               "one, or a list such as gfx90a,gfx110X-all"};
constexpr Option k_targets{"TARGET...", "targets", list,
                           "such as gfx942, gfx110X-all, native or all"};
constexpr Option k_key{"KEY", "key", text, "such as HasMFMA or asmCaps.HasMFMA"};
constexpr Option k_lines{"[LINE...]", "lines", list, "instructions, each judged alone"};
constexpr Option k_file{"--file", "source", file, "a file of assembly, or - for stdin"};
constexpr Option k_wave{"--wave", "wave", number, "32 or 64, in place of the target's default"};
constexpr Option k_isa{"--isa", "isa", flag, "take in every instruction too"};

constexpr auto k_common = options({
    {"--toolchain", "toolchain", text, "a libamd_comgr, libLLVM, clang, llvm-mc or prefix"},
    {"--snapshot", "snapshot", text, "answer from this snapshot file, with no toolchain"},
    {"--sysroot", "sysroot", text, "read devices from this folder, not from the host"},
    {"--no-cache", "noCache", flag, "neither read nor write any cache"},
    {"--json", "json", flag, "print JSON"},
});

constexpr auto k_show = options({k_targets});
constexpr auto k_show_display =
    options({{"--differences", "differences", flag, "hide the rows that agree"}});
constexpr auto k_target_and_key = options({k_target, k_key});
constexpr auto k_asm = options({
    k_target_list,
    k_lines,
    k_file,
    k_wave,
    {"--instructions", "instructions", flag, "set aside what ties the source to one target"},
    {"--encoding", "encoding", flag, "give each instruction's bytes"},
    {"--verify", "verify", flag, "disassemble and reassemble them"},
});
constexpr auto k_targets_with = options({
    {"[TARGET...]", "targets", list, "all, if none is named"},
    {"--with", "with", list, "only those that have this key or mnemonic"},
});
constexpr auto k_has =
    options({k_target_list, {"MNEMONIC...", "mnemonics", list, "with no operands"}});
constexpr auto k_isa_options = options({
    k_target_list,
    {"[PATTERN...]", "patterns", list, "a part of a name, or a glob such as 'v_mfma_*_f16'"},
});
constexpr auto k_spell = options({
    k_target,
    k_lines,
    k_file,
    k_wave,
    {"--from", "from", text, "the target that the lines were written for"},
});
constexpr auto k_devices = options({
    {"--runtime", "runtime", flag, "ask the HSA runtime too, and compare"},
    {"--record", "record", text, "save a sysroot in this .tar.gz, for a bug report"},
});
constexpr auto k_occupancy = options({
    k_target,
    {"--vgprs", "vgprs", number, "the kernel's VGPRs (required)"},
    {"--agprs", "agprs", number, "its AGPRs"},
    {"--sgprs", "sgprs", number, "its SGPRs, with vcc and the other reserved ones"},
    {"--lds", "lds", number, "its bytes of LDS per workgroup"},
    {"--workgroup", "workgroup", number, "its work-items per workgroup; 256 if not given"},
    k_wave,
});
constexpr auto k_matrix = options({
    k_targets,
    {"--dtype", "dtype", text, "only inputs of f64, f32, xf32, f16, bf16, f8, f6, f4, i8 or i4"},
});
constexpr auto k_snapshot = options({k_targets, k_isa});
constexpr auto k_diff = options({
    {"A", "a", text, "a snapshot, a toolchain or a target"},
    {"B", "b", text, "what to compare it with"},
    {"--targets", "targets", list, "compare only these"},
    k_isa,
});
constexpr auto k_check = options({
    {"BASELINE", "baseline", text, "a file from `capsctl snapshot`"},
    {"[TARGET...]", "targets", list, "only these, in place of the baseline's"},
    {"--update", "update", flag, "write the current answers to the baseline"},
    k_isa,
});
constexpr auto k_export =
    options({k_targets, {"--format", "format", text, "header, cmake or html (required)"}});
constexpr auto k_status_display =
    options({{"--prometheus", "prometheus", flag, "print in Prometheus' text format"}});
constexpr auto k_cache = options({
    {"ACTION", "action", text, "stats, prune or clear"},
    {"--days", "days", number, "prune what was not used for so long; 30 if not given"},
    {"--size", "size", text, "then prune down to a size such as 16M"},
});
constexpr auto k_fleet = options({
    {"[publish]", "action", text, "write this host's record; otherwise list the hosts"},
    {"--redis", "redis", text, "HOST:PORT or a socket's path; else CAPS_REDIS"},
    {"--password-file", "passwordFile", text, "else the systemd credential redis-password"},
    {"--user", "user", text, "the Redis user; else CAPS_REDIS_USER"},
    {"--host", "host", text, "publish under this name, not the host's own"},
    {"--expire", "expire", number, "seconds until the record goes; a week if not given"},
    {"--target", "target", text, "only hosts that can build these targets"},
    {"--with", "with", list, "only hosts where this key is set"},
    {"--device", "device", text, "only hosts with a GPU of this target, name or PCI id"},
    {"--quiet-after", "quietAfter", number, "seconds until a host counts as quiet; 3600"},
    {"--drift", "drift", flag, "group the hosts by their answers"},
});

bool any_entry(const Json& result, bool (*is_no)(const Json&)) {
  return std::ranges::any_of(result.at("targets"), [&](const Json& entries) {
    return std::ranges::any_of(entries, is_no);
  });
}

bool rejects(const Json& result) {
  return any_entry(result, [](const Json& entry) {
    return entry["accepted"] == false ||
           std::ranges::any_of(member(entry, "encodings"), [](const Json& encoding) {
             return member(encoding, "survives") == false;
           });
  });
}

bool lacks(const Json& result) {
  return any_entry(result, [](const Json& entry) { return entry["exists"] == false; });
}

bool lists_no_target(const Json& result) { return result.at("targets").empty(); }

bool matches_nothing(const Json& result) {
  return !any_entry(result, [](const Json&) { return true; });
}

bool differs(const Json& result) {
  return member(result, "same") == false && member(result, "updated") != true;
}

bool has_problems(const Json& result) { return !result.at("problems").empty(); }

bool runtime_disagrees(const Json& result) {
  return !member(member(result, "runtime"), "disagreements").empty();
}

// The bare value needs no description of the toolchain, which would be a second question.
Json run_get(Context& context, const Invocation& invocation) {
  const Arguments arguments = invocation.argument();
  if (invocation.setting().flag("json")) {
    return operations::get(context, arguments);
  }
  const Key& key = key_named(arguments.text("key"));
  Json result;
  result["value"] = value_of(context, context.one_target(arguments.text("target")), key);
  return result;
}

constexpr auto k_commands = std::to_array<Command>({
    {"show", "Show", "every key of one or more targets", k_show, k_show_display, print_show},
    {"get", "", "the value of one key", k_target_and_key, {}, print_get, nullptr, run_get},
    {"explain", "Explain", "why a key has its value", k_target_and_key, {}, print_explain},
    {"asm", "Assemble", "whether lines or a file assemble", k_asm, {}, print_asm, rejects},
    {"has", "Has", "whether instructions exist", k_has, {}, print_has, lacks},
    {"isa", "Isa", "every instruction that exists", k_isa_options, {}, print_isa, matches_nothing},
    {"spell",
     "Spell",
     "instructions as a target spells them",
     k_spell,
     {},
     print_spell,
     has_problems},
    {"targets",
     "Targets",
     "canonical target names",
     k_targets_with,
     {},
     print_targets,
     lists_no_target},
    {"toolchains",
     "Toolchains",
     "the installed toolchains, the default first",
     {},
     {},
     print_toolchains},
    {"devices",
     "Devices",
     "the GPUs of this host",
     k_devices,
     {},
     print_devices,
     runtime_disagrees},
    {"occupancy", "Occupancy", "waves per SIMD for a kernel", k_occupancy, {}, print_occupancy},
    {"matrix", "Matrix", "the MFMA and WMMA instructions", k_matrix, {}, print_matrix},
    {"audit", "Audit", "where our tables and the toolchain disagree", {}, {}, print_audit, differs},
    {"snapshot", "Snapshot", "the answers as a baseline file", k_snapshot, {}, print_snapshot},
    {"diff",
     "Diff",
     "compare snapshots, toolchains or targets",
     k_diff,
     {},
     print_differences,
     differs},
    {"check",
     "Check",
     "compare the toolchain with a baseline",
     k_check,
     {},
     print_differences,
     differs},
    {"export", "Export", "the answers as a C header, CMake or HTML", k_export, {}, print_text},
    {"status", "Status", "who answers, and what is wrong", {}, k_status_display, print_status},
    {"cache", "Cache", "look at, prune or clear the cache", k_cache, {}, print_cache},
    {"fleet",
     "",
     "devices and toolchains across a farm",
     k_fleet,
     {},
     print_fleet,
     differs,
     run_fleet},
});

} // namespace

std::span<const Command> all_commands() { return k_commands; }

std::span<const Option> common_options() { return k_common; }

} // namespace capsctl
