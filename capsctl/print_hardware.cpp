#include "catalogue/occupancy.hpp"
#include "output.hpp"
#include "printers.hpp"
#include "shown.hpp"

namespace capsctl {
namespace {

std::string registers_in_words(const api::MatrixInstruction& instruction) {
  Strings waves;
  for (const auto& [wave, registers] : instruction.registers) {
    std::string& text = waves.emplace_back(wave + ":");
    for (const auto& [operand, count] : registers) {
      text += fmt::format(" {}{}", operand, count);
    }
  }
  return join(waves, "; ");
}

std::string workgroups_in_words(const api::OccupancyResult& result,
                                const api::OccupancyRequest& request) {
  if (!result.workgroups) {
    return "";
  }
  const int64_t count = *result.workgroups;
  std::string text = count == 1 ? "; 1 workgroup fits" : fmt::format("; {} workgroups fit", count);
  const int64_t size = request.workgroup != 0 ? request.workgroup : libcaps::k_usual_workgroup;
  if (const int64_t reached = result.reached_waves_per_simd.value_or(result.waves_per_simd);
      reached < result.waves_per_simd) {
    text += fmt::format(". {} is the compiler's figure; whole workgroups of {} reach {}",
                        result.waves_per_simd, size, reached);
  }
  return text;
}

} // namespace

void print_occupancy(const api::OccupancyResult& result, const api::OccupancyRequest& request) {
  print_line("{} per SIMD in wave{}, limited by {}{}", count_of(result.waves_per_simd, "wave"),
             result.wave, result.limited_by, workgroups_in_words(result, request));
  if (result.toolchain) {
    tell(fmt::format("the catalogue lacks constants of {}, so they are those of {}", result.target,
                     shown(result.toolchain)));
  }
}

void print_matrix(const api::MatrixResult& result, const api::MatrixRequest& /*request*/) {
  Table table({"TARGET", "INSTRUCTION", "MxNxK", ">BLOCKS", "A", "B", "D", ">CYCLES", "REGISTERS",
               "ACCEPTED LINE"});
  Strings without;
  for (const std::string& target : targets_in_order(result.targets)) {
    for (const api::MatrixInstruction& item : result.targets.at(target)) {
      table.add_row({target, item.mnemonic, fmt::format("{}x{}x{}", item.m, item.n, item.k),
                     shown(item.blocks), item.a_type + (item.sparse ? " sparse" : ""), item.b_type,
                     item.d_type, shown(item.cycles), registers_in_words(item),
                     shown(item.example)});
    }
    if (result.targets.at(target).empty()) {
      without.push_back(target);
    }
  }
  table.print();
  if (!without.empty()) {
    tell("no such matrix instructions on " + shown(without));
  }
}

void print_audit(const api::AuditResult& result, const api::AuditRequest& /*request*/) {
  print_line("Audited {} targets against {}: {} differences", result.targets,
             shown(result.toolchain), result.differences.size());
  Table table({"TARGET", "FACT", ">OURS", ">THEIRS"});
  for (const api::AuditDifference& item : result.differences) {
    table.add_row({item.target, item.fact, shown(item.ours), shown(item.theirs)});
  }
  table.print();
  for (const api::KnownError& error : result.stale_errors) {
    print_line("No longer applies: {} ({})", error.reason, error.targets);
  }
  for (const std::string& note : result.notes) {
    print_line("Note: {}", note);
  }
  for (const api::KnownError& error : result.known_errors) {
    print_line("Known error of the toolchain: {} ({})", error.reason, error.targets);
  }
  for (const api::DeadProbe& probe : result.dead_probes) {
    print_line("No target accepts this probe of {}: {}", probe.key,
               probe.source.substr(0, probe.source.find('\n')));
  }
}

bool says_no(const api::AuditResult& result) { return !result.same; }

} // namespace capsctl
