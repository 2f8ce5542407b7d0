#include "assemblers/limits.hpp"

#include "assemblers/checker.hpp"

namespace libcaps {
namespace {

// If the line assembles, the limit is at least the value.
struct Trial {
  std::string_view limit;
  int value;
  std::string line;
};

std::vector<Trial> all_trials() {
  std::vector<Trial> trials;
  for (int count = 90; count <= 130; ++count) {
    trials.push_back({"sgprs", count, fmt::format("s_mov_b32 s{}, 0", count - 1)});
  }
  for (const int count : {128, 129, 255, 256, 257, 512, 1024}) {
    trials.push_back({"vgprs", count, fmt::format("v_mov_b32 v{}, 0", count - 1)});
    trials.push_back({"agprs", count, fmt::format("v_accvgpr_write_b32 a{}, 0", count - 1)});
  }
  for (int step = 1; step <= 32; ++step) {
    for (const int bytes : {step << 15, (step << 15) + 1}) {
      trials.push_back({"lds", bytes, fmt::format(".amdgpu_lds lds{}, {}", bytes, bytes)});
    }
  }
  trials.push_back({"wave32", 1, "v_cmp_eq_u32_e32 vcc_lo, v0, v1"});
  trials.push_back({"wave64", 1, "v_cmp_eq_u32_e32 vcc, v0, v1"});
  trials.push_back({"vgprMsb", 1, "s_set_vgpr_msb 0"});
  trials.push_back({"evenTuples", 1, "v_add_f64 v[2:3], v[4:5], v[6:7]"});
  trials.push_back({"oddTuples", 1, "v_add_f64 v[1:2], v[4:5], v[6:7]"});
  return trials;
}

} // namespace

std::map<std::string_view, int> measure_limits(Assembler& assembler, const Mode& mode) {
  const std::vector<Trial> trials = all_trials();
  std::vector<std::string_view> lines;
  lines.reserve(trials.size());
  for (const Trial& trial : trials) {
    lines.push_back(trial.line);
  }
  const std::vector<Verdict> verdicts = Checker(assembler, mode).check_probes(lines);
  std::map<std::string_view, int> limits;
  for (size_t index = 0; index < trials.size(); ++index) {
    int& limit = limits[trials[index].limit];
    limit = std::max(limit, verdicts[index].accepted ? trials[index].value : 0);
  }
  return limits;
}

} // namespace libcaps
