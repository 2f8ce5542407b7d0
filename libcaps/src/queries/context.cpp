#include "queries/context.hpp"

#include "devices/view.hpp"
#include "engine/toolchain_provider.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

constexpr size_t k_most_targets = 1024;
constexpr size_t k_most_answers = 10'000'000;
constexpr size_t k_most_remote_answers = 50'000;

} // namespace

Provider& Context::provider() {
  if (!m_provider) {
    m_provider = provider_for(m_name);
  }
  return *m_provider;
}

std::shared_ptr<Provider> Context::provider_for(const std::string& toolchain_name) const {
  return std::make_shared<ToolchainProvider>(m_toolchains.open(toolchain_name, m_reach),
                                             m_toolchains, m_reach);
}

std::vector<Target> Context::targets(const Strings& lists, int wave) {
  std::vector<Target> targets;
  const auto add = [&targets](const Target& target) {
    if (std::ranges::find(targets, target) == targets.end()) {
      targets.push_back(target);
    }
    if (targets.size() > k_most_targets) {
      throw Error(CAPS_BAD_INPUT, "a call may name {} targets at most", k_most_targets);
    }
  };
  std::vector<TargetWord> expanded;
  for (const TargetItem& item : parse_target_list(join(lists, " "))) {
    const TargetWord* word = std::get_if<TargetWord>(&item);
    if (const Family* family = std::get_if<Family>(&item)) {
      std::ranges::for_each(family->members, add);
    } else if (word == nullptr) {
      add(std::get<Target>(item));
    } else if (std::ranges::count(expanded, *word) > 0) {
      continue;
    } else if (expanded.emplace_back(*word) == TargetWord::all) {
      for (const Target& target : provider().all_targets()) {
        if ((wave != 32 && wave != 64) || target.has_wave(wave)) {
          add(target);
        }
      }
    } else if (is_remote()) {
      throw Error(CAPS_BAD_INPUT, "`native` depends on the caller's view of the devices, which the "
                                  "daemon lacks; name the targets that Devices gives");
    } else {
      for (const std::string& name : native_targets(sysroot_for(""))) {
        add(parse_target(name));
      }
    }
  }
  return targets;
}

Target Context::one_target(const std::string& text) {
  const std::vector<Target> named = targets({text});
  if (named.size() != 1) {
    Strings names;
    std::ranges::transform(named, std::back_inserter(names), &Target::name);
    throw Error(CAPS_BAD_INPUT, "{} stands for {} targets ({}); name one", quote(text),
                named.size(), join(names, " "));
  }
  return named.front();
}

void Context::limit_work(size_t count, std::string_view what,
                         std::span<const Target> targets) const {
  const size_t most = is_remote() ? k_most_remote_answers : k_most_answers;
  if (count * targets.size() > most) {
    throw Error(CAPS_BAD_INPUT, "{} times targets may be {} at most in one call", what, most);
  }
}

Json Context::new_result() {
  Json result;
  result["toolchain"] = toolchain_json(provider().description(), provider().path());
  return result;
}

Json toolchain_json(const Description& description, const std::string& path) {
  return {{"id", description.id},
          {"kind", description.kind},
          {"path", path},
          {"version", description.version}};
}

} // namespace libcaps
