// Compares the catalogue's tables with what a toolchain itself says.
#include "catalogue/known_errors.hpp"
#include "catalogue/mnemonics.hpp"
#include "catalogue/spellings.hpp"
#include "queries.hpp"
#include "queries/matrix.hpp"

#include <algorithm>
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
  const auto times = [](Value a, Value b) {
    return is_known(a) && is_known(b) ? a * b : k_unknown;
  };
  const Value simds = times(ours("simdsPerCu"), ours("cusPerWgp"));
  const Value alignment = ours("vgprTupleAlignment");
  const Value vgprs = ours("addressableVgprs");
  const Value shared_agprs = times(ours("agprsShareVgprFile"), ours("addressableAgprs"));
  return {
      {"sgprs", ours("addressableSgprs")},
      {"vgprs", std::min<Value>(vgprs, 256)}, // an operand has eight bits
      {"agprs", ours("addressableAgprs")},
      {"lds", times(ours("ldsBytesPerCu"), ours("cusPerWgp"))},
      {"wave32", ours("hasWave32")},
      {"oddTuples", is_known(alignment) ? Value{alignment == 1} : alignment},
      // comgr's metadata, in which a "CU" is what shares one LDS
      {"xnack", target.entry->has_xnack ? 1 : 0},
      {"sramecc", target.entry->has_sramecc ? 1 : 0},
      {"LocalMemorySize", ours("ldsBytesPerWorkgroup")},
      {"LDSBankCount", ours("ldsBanks")},
      {"EUsPerCU", simds},
      {"MaxWavesPerCU", times(ours("wavesPerSimd"), simds)},
      {"MaxFlatWorkGroupSize", ours("maxWorkgroupSize")},
      {"TotalNumSGPRs", ours("sgprsPerSimd")},
      {"AddressableNumSGPRs", ours(ours("fixedSgprs") > 0 ? "fixedSgprs" : "addressableSgprs")},
      {"VGPRAllocGranule", ours(wave32 ? "vgprGranuleWave32" : "vgprGranuleWave64")},
      {"TotalNumVGPRs", ours(wave32 ? "vgprsPerSimdWave32" : "vgprsPerSimdWave64")},
      {"AddressableNumVGPRs",
       is_known(vgprs) && is_known(shared_agprs) ? vgprs + shared_agprs : k_unknown},
  };
}

class Auditor {
public:
  Auditor(Provider& provider, api::AuditResult& result)
      : m_provider(provider), m_result(result), m_toolchain(provider.description()),
        m_targets(provider.all_targets()) {
    std::erase_if(m_targets, [](const Target& target) { return target.entry == nullptr; });
  }

  void run() {
    check_target_list();
    check_limits();
    check_matrix();
    find_dead_probes();
    set_known_errors_aside();
    m_result.targets = std::ssize(m_targets);
  }

private:
  void differ(const std::string& target, std::string_view fact, Scalar ours, Scalar theirs) {
    m_result.differences.push_back({target, std::string(fact), std::move(ours), std::move(theirs)});
  }

  // A toolchain may be newer than the catalogue, or older than a chip, so neither is a failure.
  void check_target_list() {
    for (const std::string& name : m_toolchain.targets) {
      if (find_processor(name) == nullptr && !precedes(name, k_processors.front().name)) {
        m_result.notes.push_back(
            fmt::format("The catalogue does not cover {}, so it was not audited.", name));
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

  // A name that is on no list of ours is a mistake in the table, and not a newer instruction.
  bool is_newer_than_toolchain(const Target& target, const std::string& mnemonic) {
    return is_listed_mnemonic(mnemonic) &&
           m_provider.existence({&target, 1}, {mnemonic}, 0)[0].value().at(0) ==
               static_cast<char>(Existence::unknown_name);
  }

  void check_matrix() {
    const auto lists = matrix_instructions(m_provider, m_targets);
    const auto sets = m_provider.instruction_sets(m_targets, is_matrix_mnemonic);
    for (size_t index = 0; index < m_targets.size(); ++index) {
      const Target& target = m_targets[index];
      const Strings& theirs = sets[index].value().mnemonics;
      if (!target.entry->matrix_is_known) {
        m_result.notes.push_back(
            fmt::format("The matrix instructions of {} are not known; the toolchain has {}.",
                        target.name(), theirs.size()));
        continue;
      }
      std::set<std::string> ours;
      for (const api::MatrixInstruction& instruction : lists[index].value()) {
        const std::string& mnemonic = instruction.mnemonic;
        ours.insert(mnemonic);
        std::ranges::copy(other_names(mnemonic, target, &target), std::inserter(ours, ours.end()));
        if (std::ranges::any_of(instruction.examples,
                                [](const auto& each) { return !each.second; }) &&
            !is_newer_than_toolchain(target, mnemonic)) {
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
    for (const Key& key : section_keys()) {
      for (const Term& term : terms_in(key.terms)) {
        if (term.kind == Term::Kind::probe && !is_alive[term.index]) {
          m_result.dead_probes.push_back(
              {std::string(key.name()), std::string(k_probes[term.index].source)});
        }
      }
    }
  }

  [[nodiscard]] bool is_about_this_toolchain(const KnownError& known) const {
    const std::string& version = known.of_comgr ? m_toolchain.version : m_toolchain.llvm_version;
    return (!known.of_comgr || m_toolchain.kind == "comgr") && !version.empty() &&
           is_in_version(known, version) &&
           std::ranges::any_of(m_targets, [&](const Target& target) {
             return target.matches(known.targets.view());
           });
  }

  void set_known_errors_aside() {
    for (const KnownError& known : k_known_errors) {
      if (!is_about_this_toolchain(known)) {
        continue;
      }
      const Scalar theirs = known.is_yes_or_no ? Scalar(known.theirs != 0) : Scalar(known.theirs);
      const size_t count =
          std::erase_if(m_result.differences, [&](const api::AuditDifference& each) {
            return each.theirs == theirs && is_about(known, parse_target(each.target), each.fact);
          });
      if (count == 0 && may_be_fixed_in(known, m_toolchain.llvm_version)) {
        m_result.notes.push_back(
            fmt::format("This toolchain does not have a known error of earlier ones ({}): {}",
                        known.targets.view(), known.reason.view()));
        continue;
      }
      (count > 0 ? m_result.known_errors : m_result.stale_errors)
          .push_back({known.of_comgr ? "comgr" : "llvm", unless_empty(known.from.view()),
                      unless_empty(known.before.view()), std::string(known.targets.view()),
                      std::string(known.facts.view()), theirs, std::string(known.reason.view()),
                      static_cast<int64_t>(count)});
    }
    m_result.same = m_result.differences.empty() && m_result.stale_errors.empty();
  }

  Provider& m_provider;
  api::AuditResult& m_result;
  Description m_toolchain;
  std::vector<Target> m_targets;
};

} // namespace

Partial<api::AuditResult> run_audit(Context& context, const api::AuditRequest& /*request*/) {
  api::AuditResult result{{context.provider().identity()}};
  Auditor(context.provider(), result).run();
  return {result};
}

} // namespace libcaps
