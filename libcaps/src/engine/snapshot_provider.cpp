#include "engine/snapshot_provider.hpp"

#include "catalogue/builtins.hpp"
#include "catalogue/mnemonics.hpp"
#include "catalogue/spellings.hpp"
#include "engine/snapshot.hpp"
#include "support/hash.hpp"
#include "support/lists.hpp"

#include <algorithm>
#include <set>

namespace libcaps {
namespace {

class SnapshotProvider final : public Provider {
public:
  SnapshotProvider(Snapshot snapshot, std::string path)
      : m_path(std::move(path)), m_snapshot(std::move(snapshot)),
        m_description{"", "snapshot", m_snapshot.toolchain.version} {
    m_description.targets = transformed(all_targets(), &Target::processor);
  }

  const Description& description() override { return m_description; }

  std::string path() override { return m_path; }

  api::Toolchain identity() override {
    const std::string id = digest(snapshot_text(m_snapshot)).substr(0, 16);
    return {id, "snapshot", m_path, m_snapshot.toolchain.version};
  }

  std::vector<Target> all_targets() override {
    std::vector<Target> targets = targets_in(m_snapshot);
    std::ranges::sort(targets, precedes, &Target::name);
    return targets;
  }

  std::vector<Result<Values>> values(std::span<const Target> targets) override {
    return read_each(targets, values_in);
  }

  Constants constants(const Target& target) override {
    const Values recorded = values({&target, 1})[0].value();
    Constants constants;
    for (const Key& key : section_keys()) {
      if (const Value value = recorded[index_of(key)];
          key.section() == "hardware" && value != k_unknown) {
        constants.emplace(key.name(), value == k_absent ? std::nullopt : std::optional(value));
      }
    }
    return constants;
  }

  Answers existence(std::span<const Target> targets, const Strings& mnemonics, int wave) override {
    return read_each(targets, [&](const api::SnapshotEntry& entry, const Target& target) {
      const InstructionSet set = instructions_in(entry, target, wave);
      std::string answer;
      for (const std::string& mnemonic : mnemonics) {
        answer += static_cast<char>(existence_in(set, mnemonic));
      }
      return answer;
    });
  }

  std::vector<Result<InstructionSet>> instruction_sets(std::span<const Target> targets,
                                                       bool (*filter)(std::string_view)) override {
    return read_each(targets, [&](const api::SnapshotEntry& entry, const Target& target) {
      InstructionSet set = instructions_in(entry, target, 0);
      if (filter != nullptr) {
        std::erase_if(set.mnemonics, std::not_fn(filter));
      }
      return set;
    });
  }

  Answers ask(std::span<const Question> /*questions*/) override {
    throw Error(CAPS_NOT_KNOWN, "this needs an assembler or a compiler, and {} is a snapshot",
                quote(m_path));
  }

  Provider& compiler() override { return *this; }

  BuiltinNames builtin_names() override {
    std::set<std::string> names;
    bool is_complete = true;
    for (const auto& [target, entry] : m_snapshot.targets) {
      names.insert(items_of(entry.builtins).begin(), items_of(entry.builtins).end());
      is_complete = is_complete && entry.builtins_complete.value_or(true);
    }
    return {{names.begin(), names.end()}, is_complete};
  }

  BuiltinAnswers builtins(std::span<const Target> targets, int wave, const Strings& names,
                          bool with_calls) override {
    const Strings recorded = builtin_names().names;
    const auto read = [&](const api::SnapshotEntry& entry, const Target& target) {
      require_part(entry.builtins.has_value(), "--builtins", target, wave);
      return transformed(
          names, [&](const std::string& name) { return verdict_in(entry, name, recorded); });
    };
    BuiltinAnswers answers{{}, {with_calls ? names.size() : 0, BuiltinCall()}};
    for (const auto& verdicts : read_each(targets, read)) {
      answers.verdicts.push_back(
          verdicts.error() == nullptr
              ? verdicts.value()
              : std::vector<Result<BuiltinVerdict>>(names.size(), *verdicts.error()));
    }
    return answers;
  }

  std::vector<Result<Macros>> macros(std::span<const Target> targets, int wave) override {
    return read_each(targets, [&](const api::SnapshotEntry& entry, const Target& target) {
      require_part(entry.macros.has_value(), "--macros", target, wave);
      if (!m_snapshot.targets.contains(target.name())) { // its features have macros of their own
        throw not_held(target);
      }
      return entry.macros.value_or(Macros());
    });
  }

private:
  [[nodiscard]] Error not_held(const Target& target) const {
    return Error(CAPS_UNSUPPORTED_TARGET, "the snapshot {} does not hold {}", quote(m_path),
                 target.name());
  }

  [[nodiscard]] Error never_asked_about(const std::string& name) const {
    return Error(CAPS_NOT_KNOWN,
                 "the snapshot {} was made through a wrapper, which was never asked about {}",
                 quote(m_path), name);
  }

  void require_part(bool is_there, std::string_view option, const Target& target, int wave) const {
    if (!is_there) {
      throw Error(CAPS_NOT_KNOWN, "the snapshot {} was made without {}", quote(m_path), option);
    }
    if (target.needs_wave64(wave)) {
      throw Error(CAPS_NOT_KNOWN, "a snapshot holds only the default wave size of {}",
                  target.name());
    }
  }

  [[nodiscard]] Result<BuiltinVerdict> verdict_in(const api::SnapshotEntry& entry,
                                                  const std::string& name,
                                                  const Strings& recorded) const {
    using enum BuiltinVerdict::Outcome;
    if (std::ranges::binary_search(items_of(entry.builtins), name)) {
      return BuiltinVerdict{object};
    }
    if (!is_listed_builtin(name) && entry.builtins_complete == false) {
      return never_asked_about(name);
    }
    const bool is_real = is_listed_builtin(name) || std::ranges::binary_search(recorded, name);
    return BuiltinVerdict{is_real ? not_on_target : unknown_name};
  }

  template <typename Read, typename T = std::invoke_result_t<Read, api::SnapshotEntry, Target>>
  std::vector<Result<T>> read_each(std::span<const Target> targets, Read read) const {
    std::vector<Result<T>> results;
    for (const Target& target : targets) {
      // No key depends on xnack or sramecc, so the bare processor stands for a target with them.
      auto found = m_snapshot.targets.find(target.name());
      found = found != m_snapshot.targets.end() ? found : m_snapshot.targets.find(target.processor);
      if (found == m_snapshot.targets.end()) {
        results.emplace_back(not_held(target));
      } else {
        results.emplace_back(read(found->second, target));
      }
    }
    return results;
  }

  [[nodiscard]] InstructionSet instructions_in(const api::SnapshotEntry& entry,
                                               const Target& target, int wave) const {
    require_part(entry.isa.has_value(), "--isa", target, wave);
    return {entry.isa.value_or(Strings()), entry.isa_complete.value_or(true)};
  }

  [[nodiscard]] Existence existence_in(const InstructionSet& set,
                                       const std::string& mnemonic) const {
    if (std::ranges::binary_search(set.mnemonics, mnemonic)) {
      return Existence::exists;
    }
    if (bare_mnemonic(mnemonic) != mnemonic) {
      throw Error(CAPS_NOT_KNOWN, "a snapshot does not list encodings such as {}", mnemonic);
    }
    if (is_listed_mnemonic(mnemonic)) {
      return Existence::not_on_target;
    }
    if (!set.is_complete) { // only the listed names were tried
      throw never_asked_about(mnemonic);
    }
    const bool is_on_another = std::ranges::any_of(m_snapshot.targets, [&](const auto& other) {
      return other.second.isa && std::ranges::binary_search(*other.second.isa, mnemonic);
    });
    return is_on_another ? Existence::not_on_target : Existence::unknown_name;
  }

  std::string m_path;
  Snapshot m_snapshot;
  Description m_description;
};

} // namespace

std::shared_ptr<Provider> open_snapshot(const std::string& path) {
  return provider_of(read_snapshot(path), path);
}

std::shared_ptr<Provider> provider_of(Snapshot snapshot, const std::string& name) {
  return std::make_shared<SnapshotProvider>(std::move(snapshot), name);
}

} // namespace libcaps
