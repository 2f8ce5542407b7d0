// Compares the catalogue's tables with what a toolchain itself says.
#include "catalogue/spellings.hpp"
#include "queries/operations.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

namespace libcaps {
namespace {

bool is_matrix_mnemonic(std::string_view name) {
  return !contains(name, "_ld_scale") && // loads a scale for the instruction that follows
         (name.starts_with("v_mfma_") || name.starts_with("v_smfmac_") ||
          name.starts_with("v_wmma_") || name.starts_with("v_swmmac_"));
}

// Our value for each name that measure_limits() may give.
std::map<std::string_view, Value> our_limits(const Target& target) {
  const auto ours = [&](const char* name) { return table_value(key_named(name), target.entry); };
  const bool wave32 = target.has_wave(32);
  const Value simds = ours("simdsPerCu") * ours("cusPerWgp");
  return {
      {"sgprs", ours("addressableSgprs")},
      {"vgprs", std::min<Value>(ours("addressableVgprs"), 256)}, // an operand has eight bits
      {"agprs", ours("addressableAgprs")},
      {"lds", ours("ldsBytesPerCu") * ours("cusPerWgp")},
      {"wave32", ours("hasWave32")},
      {"oddTuples", ours("vgprTupleAlignment") == 1 ? 1 : 0},
      // comgr's metadata, in which a "CU" is what shares one LDS
      {"xnack", target.entry->has_xnack ? 1 : 0},
      {"sramecc", target.entry->has_sramecc ? 1 : 0},
      {"LocalMemorySize", ours("ldsBytesPerWorkgroup")},
      {"LDSBankCount", ours("ldsBanks")},
      {"EUsPerCU", simds},
      {"MaxWavesPerCU", ours("wavesPerSimd") * simds},
      {"MaxFlatWorkGroupSize", ours("maxWorkgroupSize")},
      {"TotalNumSGPRs", ours("sgprsPerSimd")},
      {"AddressableNumSGPRs", ours(ours("fixedSgprs") != 0 ? "fixedSgprs" : "addressableSgprs")},
      {"VGPRAllocGranule", ours(wave32 ? "vgprGranuleWave32" : "vgprGranuleWave64")},
      {"TotalNumVGPRs", ours(wave32 ? "vgprsPerSimdWave32" : "vgprsPerSimdWave64")},
      {"AddressableNumVGPRs",
       ours("addressableVgprs") + (ours("agprsShareVgprFile") != 0 ? ours("addressableAgprs") : 0)},
  };
}

std::vector<uint64_t> version_parts(std::string_view version) {
  std::vector<uint64_t> parts;
  for (const std::string_view part : split(version, ".")) {
    parts.push_back(parse_number(part).value_or(0));
  }
  return parts;
}

class Auditor {
public:
  Auditor(Provider& provider, Json& result)
      : m_provider(provider), m_result(result), m_toolchain(provider.description()),
        m_targets(provider.all_targets()) {}

  void run() {
    check_target_list();
    check_limits();
    check_matrix();
    find_dead_probes();
    set_known_errors_aside();
    m_result["targets"] = m_targets.size();
  }

private:
  void differ(const std::string& target, std::string_view fact, const Json& ours,
              const Json& theirs) {
    m_differences.push_back(
        {{"target", target}, {"fact", fact}, {"ours", ours}, {"theirs", theirs}});
  }

  // The reverse is no drift: a toolchain may be older than a chip.
  void check_target_list() {
    for (const std::string& name : m_toolchain.targets) {
      if (find_processor(name) == nullptr && !precedes(name, k_processors.front().name)) {
        differ(name, "target", false, true);
      }
    }
  }

  void check_limits() {
    const auto answers = m_provider.ask_each(Question::Kind::limits, m_targets);
    for (size_t index = 0; index < m_targets.size(); ++index) {
      const auto ours = our_limits(m_targets[index]);
      std::map<std::string_view, Value> theirs;
      if (m_toolchain.kind == "comgr") { // it names only the features that a target has
        theirs = {{"xnack", 0}, {"sramecc", 0}};
      }
      for (const std::string_view line : split_lines(answers[index].value())) {
        if (const auto words = split(line, " "); words.size() == 2) {
          theirs[words[0]] = static_cast<Value>(parse_number(words[1]).value_or(1));
        }
      }
      for (const auto& [name, value] : theirs) {
        const auto found = ours.find(name);
        if (found != ours.end() && is_known(found->second) && found->second != value) {
          differ(m_targets[index].name(), name, found->second, value);
        }
      }
    }
  }

  void check_matrix() {
    const auto lists = matrix_instructions(m_provider, m_targets);
    const auto sets = m_provider.instruction_sets(m_targets, is_matrix_mnemonic);
    for (size_t index = 0; index < m_targets.size(); ++index) {
      const Target& target = m_targets[index];
      const Strings& theirs = sets[index].value().mnemonics;
      std::set<std::string> ours;
      for (const Json& instruction : lists[index].value()) {
        const std::string mnemonic = instruction["mnemonic"];
        ours.insert(mnemonic);
        std::ranges::copy(other_names(mnemonic, target, &target), std::inserter(ours, ours.end()));
        if (std::ranges::any_of(instruction["examples"], &Json::is_null)) {
          differ(target.name(), mnemonic, true, false);
        }
      }
      for (const std::string& mnemonic : theirs) {
        if (!ours.contains(mnemonic)) {
          differ(target.name(), mnemonic, false, true);
        }
      }
    }
  }

  void find_dead_probes() {
    std::vector<bool> is_alive(k_probes.size());
    for (const auto& answer : m_provider.ask_each(Question::Kind::probes, m_targets)) {
      const auto objections = decode_objections(answer.value());
      for (size_t index = 0; index < k_probes.size(); ++index) {
        is_alive[index] = is_alive[index] || objections[index].empty();
      }
    }
    Json& dead = m_result["deadProbes"] = Json::array();
    for (const Key& key : section_keys()) {
      for (const Term& term : terms_in(key.terms)) {
        if (term.kind == Term::Kind::probe && !is_alive[term.index]) {
          dead.push_back({{"key", key.name}, {"source", k_probes[term.index].source}});
        }
      }
    }
  }

  // An entry names LLVM or comgr, from one version up to but without another.
  [[nodiscard]] bool is_about_this_toolchain(const Json& known) const {
    const bool of_comgr = known.at("of") == "comgr";
    const auto version = version_parts(of_comgr ? m_toolchain.version : m_toolchain.llvm_version);
    return (!of_comgr || m_toolchain.kind == "comgr") && !version.empty() &&
           version >= version_parts(known.value("from", "0")) &&
           version < version_parts(known.value("before", "9999")) &&
           std::ranges::any_of(
               m_targets,
               [&](const Target& target) {
                 return target.matches(known.at("targets").get<std::string>());
               });
  }

  static bool explains(const Json& known, const Json& difference) {
    const auto is_this_fact = [&](std::string_view pattern) {
      return matches_glob(pattern, difference.at("fact").get<std::string>());
    };
    const std::string facts = known.at("facts");
    return parse_target(difference.at("target").get<std::string>())
               .matches(known.at("targets").get<std::string>()) &&
           std::ranges::any_of(split(facts, " "), is_this_fact) &&
           known.at("theirs") == difference.at("theirs");
  }

  void set_known_errors_aside() {
    Json& excused = m_result["knownErrors"] = Json::array();
    Json& stale = m_result["staleErrors"] = Json::array();
    const Json document = parse_json(catalogue_document("known-errors"), "the known errors");
    for (const Json& known : document.at("errors")) {
      if (!is_about_this_toolchain(known)) {
        continue;
      }
      const size_t count = std::erase_if(
          m_differences, [&](const Json& difference) { return explains(known, difference); });
      (count > 0 ? excused : stale).emplace_back(known)["count"] = count;
    }
    m_result["same"] = m_differences.empty() && stale.empty();
    m_result["differences"] = m_differences;
  }

  Provider& m_provider;
  Json& m_result;
  Description m_toolchain;
  std::vector<Target> m_targets;
  std::vector<Json> m_differences;
};

} // namespace

Json operations::audit(Context& context, const Arguments& /*arguments*/) {
  Json result = context.new_result();
  Auditor(context.provider(), result).run();
  return result;
}

} // namespace libcaps
