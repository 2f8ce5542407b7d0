#include "queries/context.hpp"

#include "devices/view.hpp"
#include "engine/toolchain_provider.hpp"
#include "support/lists.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr size_t k_most_targets = 1024;
constexpr size_t k_most_answers = 10'000'000;
constexpr size_t k_most_remote_answers = 50'000;

struct TargetArgument {
  std::string text;
  std::vector<TargetItem> items;
};

// A shell splits an unquoted `Radeon RX 7900 XTX` or `[9, 0, 10]` into several arguments, so
// arguments that make no sense one by one are tried as one text.
std::vector<TargetArgument> parse_arguments(const Strings& lists) {
  std::vector<TargetArgument> arguments;
  for (const std::string& list : lists.empty() ? Strings{""} : lists) {
    const Result<std::vector<TargetItem>> parsed = attempt([&] { return parse_target_list(list); });
    if (parsed.error() != nullptr) {
      const std::string whole = join(lists, " ");
      const auto joined = attempt([&] { return parse_target_list(whole); });
      return {{whole, (joined.error() == nullptr || trim(list).empty() ? joined : parsed).value()}};
    }
    arguments.push_back({list, parsed.value()});
  }
  return arguments;
}

} // namespace

Provider& Context::provider() {
  if (!m_provider) {
    m_provider = std::make_shared<ToolchainProvider>(m_toolchains.open(m_name), m_toolchains);
  }
  return *m_provider;
}

bool Context::has_toolchain() const {
  return m_provider || !m_name.empty() ||
         (!m_toolchains.is_remote() && !environment("CAPS_TOOLCHAIN").empty());
}

std::vector<Target> Context::targets(const Strings& lists, int wave, Spellings* spellings) {
  const auto is_known = [this](const Target& member) {
    return provider().description().knows(member.processor);
  };
  return targets_where(lists, is_known, wave, spellings);
}

std::vector<Target> Context::targets_where(const Strings& lists, const TargetFilter& is_member,
                                           int wave, Spellings* spellings) {
  std::vector<Target> targets;
  const auto place_of = [&targets](const Target& target) {
    const auto place = static_cast<size_t>(std::ranges::find(targets, target) - targets.begin());
    if (place == k_most_targets) {
      throw Error(CAPS_BAD_INPUT, "a call may name {} targets at most", k_most_targets);
    }
    if (place == targets.size()) {
      targets.push_back(target);
    }
    return place;
  };
  std::map<TargetWord, std::vector<size_t>> words; // each is costly, and so expanded once
  for (const auto& [text, items] : parse_arguments(lists)) {
    for (const TargetItem& item : items) {
      const auto* word = std::get_if<TargetWord>(&item);
      std::vector<size_t> own;
      std::vector<size_t>& places = word != nullptr ? words[*word] : own;
      if (places.empty()) {
        std::ranges::transform(expand(item, is_member, wave), std::back_inserter(places), place_of);
      }
      if (spellings != nullptr) {
        std::vector<size_t>& spelt = (*spellings)[text];
        std::ranges::copy_if(places, std::back_inserter(spelt),
                             [&](size_t place) { return std::ranges::count(spelt, place) == 0; });
      }
    }
  }
  return targets;
}

std::vector<Target> Context::expand(const TargetItem& item, const TargetFilter& is_member,
                                    int wave) {
  if (const auto* target = std::get_if<Target>(&item)) {
    check_with_toolchain(*target, wave);
    return {*target};
  }
  if (const auto* family = std::get_if<Family>(&item)) {
    return members_of(*family, is_member);
  }
  if (std::get<TargetWord>(item) == TargetWord::all) {
    std::vector<Target> targets = provider().all_targets();
    std::erase_if(targets, [&](const Target& target) { return !has_wave(target, wave); });
    return targets;
  }
  if (m_toolchains.is_remote()) {
    throw Error(CAPS_BAD_INPUT, "`native` depends on the caller's view of the devices, which the "
                                "daemon lacks; name the targets that Devices gives");
  }
  return transformed(native_targets(sysroot_for("")), parse_target);
}

std::vector<Target> Context::members_of(const Family& family, const TargetFilter& is_member) {
  std::vector<Target> members;
  Strings left_out;
  for (const Target& member : family.members) {
    if (is_member(member)) {
      members.push_back(member);
    } else {
      left_out.push_back(member.name());
    }
  }
  if (members.empty()) {
    const auto answers = provider().values(family.members);
    throw Error(CAPS_UNSUPPORTED_TARGET, "no member of {} is known: {}", family.name,
                answers[0].error()->what());
  }
  if (!left_out.empty()) {
    warnings.push_back(fmt::format("{} leaves out {}, which {} does not know", family.name,
                                   join(left_out, ", "), provider().path()));
  }
  return members;
}

// Whether the target has a feature or a wave size, by the toolchain's word. Nothing if the
// catalogue covers the target, or if the toolchain does not say.
std::optional<bool> Context::toolchain_allows(const Target& target, const char* constant) {
  if (target.entry != nullptr) {
    return std::nullopt;
  }
  const Constants constants = provider().constants(target);
  const auto found = constants.find(constant);
  return found == constants.end() ? std::nullopt : std::optional(found->second == 1);
}

bool Context::has_wave(const Target& target, int wave) {
  if (wave != 0 && wave != 32 && wave != 64) {
    throw Error(CAPS_BAD_INPUT, "{} has no wave size {}; those that exist are 32 and 64",
                target.processor, wave);
  }
  return wave == 0 || toolchain_allows(target, wave == 32 ? "hasWave32" : "hasWave64")
                          .value_or(target.has_wave(wave));
}

// An assembler takes a feature or a wave size that the processor lacks, and gives wrong verdicts.
void Context::check_with_toolchain(const Target& target, int wave) {
  for (const auto& [feature, setting] :
       {std::pair("sramecc", target.sramecc), {"xnack", target.xnack}}) {
    if (setting && toolchain_allows(target, feature) == false) {
      throw Error(CAPS_BAD_INPUT, "{} has no {}", target.processor, feature);
    }
  }
  if (!has_wave(target, wave)) {
    throw Error(CAPS_BAD_INPUT, "{} has no wave size {}", target.processor, wave);
  }
}

Target Context::one_target(const std::string& text, int wave) {
  const std::vector<Target> named = targets_where({text}, [](const Target&) { return true; }, wave);
  if (named.size() != 1) {
    throw Error(CAPS_BAD_INPUT, "{} stands for {} targets ({}); name one", quote(text),
                named.size(), join(transformed(named, &Target::name), " "));
  }
  return named.front();
}

void Context::limit_work(size_t count, std::string_view what,
                         std::span<const Target> targets) const {
  const size_t most = m_toolchains.is_remote() ? k_most_remote_answers : k_most_answers;
  if (count * targets.size() > most) {
    throw Error(CAPS_BAD_INPUT, "{} times targets may be {} at most in one call", what, most);
  }
}

} // namespace libcaps
