#include "engine/snapshot.hpp"

#include "catalogue/spellings.hpp"
#include "support/file.hpp"
#include "support/hash.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

constexpr std::string_view k_snapshot_format = "libcaps-snapshot";
constexpr int k_snapshot_version = 1;

bool is_list_of_names(const Json& list) {
  return list.is_array() && std::ranges::all_of(list, &Json::is_string);
}

bool is_number_or_flag(const Json& value) {
  return value.is_boolean() ||
         (value.is_number_unsigned() ? value.get<uint64_t>() <= INT64_MAX
                                     : value.is_number_integer() && is_known(value.get<Value>()));
}

// What is wrong with one target's entry; empty if nothing is.
std::string fault_in(const Json& entry) {
  for (const std::string_view section : k_sections) {
    const Json& keys = member(entry, section);
    if (!keys.is_object()) {
      return fmt::format("lacks the section {}", section);
    }
    for (const auto& [name, value] : keys.items()) {
      if (!is_number_or_flag(value)) {
        return fmt::format("has {} for {}, not a whole number", quote(dump_json(value)),
                           quote(name));
      }
    }
  }
  for (const char* list : {"absent", "isa"}) {
    if (entry.contains(list) && !is_list_of_names(entry[list])) {
      return fmt::format("has an \"{}\" that is not a list of names", list);
    }
  }
  return "";
}

class SnapshotProvider final : public Provider {
public:
  explicit SnapshotProvider(const std::string& path)
      : m_path(path), m_snapshot(read_snapshot(path)) {}

  Description description() override {
    const Json& stated = member(member(m_snapshot, "toolchain"), "version");
    const std::string version = stated.is_string() ? stated.get<std::string>() : "";
    Strings processors;
    for (const Target& target : all_targets()) {
      processors.push_back(target.processor);
    }
    return {digest(dump_json(m_snapshot)).substr(0, 16), "snapshot", version, "", processors};
  }

  std::string path() override { return m_path; }

  std::vector<Target> all_targets() override {
    std::vector<Target> targets;
    for (const auto& entry : m_snapshot.at("targets").items()) {
      targets.push_back(parse_target(entry.key()));
    }
    std::ranges::sort(targets, precedes, &Target::name);
    return targets;
  }

  std::vector<Result<Values>> values(std::span<const Target> targets) override {
    return for_each(targets, [](const Json& entry) {
      const Json& absent = member(entry, "absent");
      Values values;
      for (const Key& key : k_keys) {
        const Json& value = member(member(entry, key.section), key.name);
        if (value.is_null()) {
          values.push_back(std::ranges::count(absent, Json(key.name)) > 0 ? k_absent : k_unknown);
        } else {
          values.push_back(value.is_boolean() ? static_cast<Value>(value.get<bool>())
                                              : value.get<Value>());
        }
      }
      complete_bare_values(nullptr, values);
      return values;
    });
  }

  std::vector<Result<std::string>> existence(std::span<const Target> targets,
                                             const Strings& mnemonics) override {
    return for_each(targets, [&](const Json& entry) {
      const Strings listed = instructions_in(entry, nullptr).mnemonics;
      std::string answer;
      for (const std::string& mnemonic : mnemonics) {
        if (bare_mnemonic(mnemonic) != mnemonic) {
          throw Error(CAPS_NOT_KNOWN, "a snapshot does not list encodings such as {}", mnemonic);
        }
        const bool exists = std::ranges::binary_search(listed, mnemonic);
        answer += static_cast<char>(exists ? Existence::exists : Existence::not_on_target);
      }
      return answer;
    });
  }

  std::vector<Result<InstructionSet>> instruction_sets(std::span<const Target> targets,
                                                       bool (*filter)(std::string_view)) override {
    return for_each(targets, [&](const Json& entry) { return instructions_in(entry, filter); });
  }

  std::vector<Result<std::string>> ask(std::span<const Question> /*questions*/) override {
    throw Error(CAPS_NOT_KNOWN, "this needs an assembler, and {} is a snapshot", quote(m_path));
  }

private:
  template <typename Read, typename T = std::invoke_result_t<Read, const Json&>>
  std::vector<Result<T>> for_each(std::span<const Target> targets, Read read) const {
    std::vector<Result<T>> results;
    for (const Target& target : targets) {
      // No key depends on xnack or sramecc, so the bare processor stands for a target with them.
      const Json& exact = member(m_snapshot.at("targets"), target.name());
      const Json& entry =
          exact.is_null() ? member(m_snapshot.at("targets"), target.processor) : exact;
      if (entry.is_null()) {
        results.emplace_back(Error(CAPS_UNSUPPORTED_TARGET, "the snapshot {} does not hold {}",
                                   quote(m_path), target.name()));
      } else {
        results.emplace_back(read(entry));
      }
    }
    return results;
  }

  InstructionSet instructions_in(const Json& entry, bool (*filter)(std::string_view)) const {
    if (!entry.contains("isa")) {
      throw Error(CAPS_NOT_KNOWN, "the snapshot {} was made without --isa", quote(m_path));
    }
    auto mnemonics = entry["isa"].get<Strings>();
    if (filter != nullptr) {
      std::erase_if(mnemonics, std::not_fn(filter));
    }
    return {mnemonics};
  }

  std::string m_path;
  Json m_snapshot;
};

} // namespace

Json sections_of(const Values& values) {
  Json sections;
  for (const std::string_view section : k_sections) {
    Json& keys = sections[section] = Json::object();
    for (const Key& key : section_keys()) {
      if (const Value value = values[index_of(key)]; key.section == section && is_known(value)) {
        keys.emplace(key.name, section == "asmBugs" ? Json(value != 0) : Json(value));
      }
    }
  }
  return sections;
}

Json make_snapshot(Provider& provider, std::span<const Target> targets, bool with_isa) {
  const auto values = provider.values(targets);
  const auto sets = with_isa ? provider.instruction_sets(targets, nullptr)
                             : std::vector<Result<InstructionSet>>();
  Json entries = Json::object();
  for (size_t index = 0; index < targets.size(); ++index) {
    Json& entry = entries[targets[index].name()] = sections_of(values[index].value());
    Strings absent;
    for (const Key& key : section_keys()) {
      if (values[index].value()[index_of(key)] == k_absent) {
        absent.emplace_back(key.name);
      }
    }
    std::ranges::sort(absent);
    entry["absent"] = absent;
    if (with_isa) {
      entry["isa"] = sets[index].value().mnemonics;
    }
  }
  // The back ends of one LLVM agree, so only that version is named, and their files are the same.
  const Description toolchain = provider.description();
  const bool hides_llvm = toolchain.kind == "comgr" && toolchain.llvm_version.empty();
  const std::string version =
      toolchain.kind == "comgr" ? toolchain.llvm_version : toolchain.version;
  return {{"format", k_snapshot_format},
          {"version", k_snapshot_version},
          {"toolchain", {{"version", hides_llvm ? "comgr " + toolchain.version : version}}},
          {"targets", std::move(entries)}};
}

Json read_snapshot(const std::string& path) {
  Json snapshot = parse_json(read_input(path), quote(path));
  const auto refuse = [&](const std::string& fault) {
    throw Error(CAPS_BAD_INPUT, "{} {}", quote(path), fault);
  };
  if (member(snapshot, "format") != k_snapshot_format) {
    refuse("is not a libcaps snapshot; make one with `capsctl snapshot`");
  }
  if (const Json& version = member(snapshot, "version"); version != k_snapshot_version) {
    refuse(fmt::format("is a snapshot of version {}, and this libcaps reads {}",
                       quote(dump_json(version)), k_snapshot_version));
  }
  if (!snapshot["targets"].is_object() || snapshot["targets"].empty()) {
    refuse("holds no targets");
  }
  Json canonical;
  for (const auto& [name, entry] : snapshot["targets"].items()) {
    if (const std::string fault = fault_in(entry); !fault.empty()) {
      refuse(fmt::format("is damaged: {} {}", quote(name), fault));
    }
    if (entry.contains("isa") && !std::is_sorted(entry["isa"].begin(), entry["isa"].end())) {
      std::sort(entry["isa"].begin(), entry["isa"].end());
    }
    if (!canonical.emplace(parse_target(name).name(), std::move(entry)).second) {
      refuse(fmt::format("holds {} twice", quote(name)));
    }
  }
  snapshot["targets"] = std::move(canonical);
  return snapshot;
}

std::string snapshot_text(const Json& snapshot) { return dump_json(snapshot, 2) + "\n"; }

std::shared_ptr<Provider> open_snapshot(const std::string& path) {
  return std::make_shared<SnapshotProvider>(path);
}

} // namespace libcaps
