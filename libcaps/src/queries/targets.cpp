// The targets and the toolchains that there are.
#include "queries/targets.hpp"

#include "catalogue/mnemonics.hpp"
#include "engine/toolchain_provider.hpp"
#include "queries.hpp"
#include "queries/builtins.hpp"
#include "support/lists.hpp"

#include <algorithm>

namespace libcaps {
namespace {

using Targets = std::vector<Target>;

Targets those_with_key(Provider& provider, const Key& key, const Targets& targets, Errors& errors) {
  Targets kept;
  for_each_answer(targets, provider.values(targets), errors,
                  [&](const Target& target, const Values& values) {
                    const Value value = values[index_of(key)];
                    if (value == k_unknown) {
                      add_error(errors, Error(CAPS_NOT_KNOWN, why_not_known(key, target)));
                    } else if (value != k_absent && value != 0) {
                      kept.push_back(target);
                    }
                  });
  return kept;
}

Targets those_with_instruction(Provider& provider, const std::string& name, const Targets& targets,
                               int wave, Errors& errors) {
  Targets kept;
  kept.reserve(targets.size());
  for_each_answer(targets, provider.existence_on_chip(targets, {lower(name)}, wave), errors,
                  [&](const Target& target, const std::string& answer) {
                    const auto existence = static_cast<Existence>(answer.at(0));
                    if (existence == Existence::unknown_name) {
                      refuse_unknown_name(name);
                    }
                    if (existence == Existence::exists) {
                      kept.push_back(target);
                    }
                  });
  return kept;
}

// The table has a row for each of `asked`, among which are the targets.
Targets those_with_builtin(const BuiltinTable& table, size_t column, const Targets& asked,
                           const Targets& targets, Errors& errors) {
  Targets kept;
  for (const Target& target : targets) {
    const auto& entry =
        table[static_cast<size_t>(std::ranges::find(asked, target) - asked.begin())][column];
    if (entry.error() != nullptr) {
      add_error(errors, *entry.error());
    } else if (entry.value().status == "noSuchBuiltin") {
      refuse_unknown_name(entry.value().mnemonic);
    } else if (entry.value().exists) {
      kept.push_back(target);
    }
  }
  return kept;
}

// Only a toolchain can say whether a name outside the catalogue is a target at all, so such a name
// is put to the default toolchain even if none was chosen.
Targets those_known(Context& context, const Targets& targets, bool checks_all, bool drops_unknown,
                    Errors& errors) {
  Targets kept;
  for (const Target& target : targets) {
    try {
      if (checks_all || target.entry == nullptr) {
        context.provider().require(target);
      }
      kept.push_back(target);
    } catch (const Error& error) {
      if (error.status() != CAPS_UNSUPPORTED_TARGET) {
        throw;
      }
      if (!drops_unknown) {
        add_error(errors, error);
      }
    }
  }
  return kept;
}

std::string formatted(const Strings& names, const std::string& format) {
  if (format == "cmake") {
    return join(names, ";") + "\n";
  }
  std::string flags;
  for (const std::string& name : names) {
    flags += fmt::format("--offload-arch={}\n", name);
  }
  return flags;
}

} // namespace

Targets those_with(Provider& provider, const std::string& name, const Targets& targets, int wave,
                   Errors& errors) {
  // Some keys say only that the instruction of their name exists, which is quicker to ask alone.
  // And no key knows of a wave size.
  const Key* key = find_key(name);
  const bool is_instruction =
      key == nullptr
          ? looks_like_mnemonic(name)
          : is_listed_mnemonic(name) &&
                (wave != 0 || (key->has_own_probes && provider.description().kind != "snapshot"));
  return is_instruction ? those_with_instruction(provider, name, targets, wave, errors)
                        : those_with_key(provider, key_named(name), targets, errors);
}

Partial<api::TargetsResult> run_targets(Context& context, const api::TargetsRequest& request) {
  const Strings lists = request.targets.empty() ? Strings{"all"} : request.targets;
  const bool uses_toolchain = context.has_toolchain() || request.supported || !request.with.empty();
  const auto wave = static_cast<int>(request.wave);
  Targets targets = uses_toolchain && !request.supported
                        ? context.targets(lists, wave)
                        : context.targets_where(lists, [](const Target&) { return true; }, wave);
  context.limit_work(request.with.size(), "keys and mnemonics", targets);

  Partial<api::TargetsResult> result;
  const auto keep = [&](Targets kept, const std::string& reason) {
    auto next_kept = kept.begin();
    for (const Target& target : targets) {
      if (next_kept != kept.end() && *next_kept == target) {
        ++next_kept;
      } else if (result.errors.empty()) {
        result.value.dropped.push_back({target.name(), reason});
      }
    }
    targets = std::move(kept);
  };
  keep(those_known(context, targets, uses_toolchain, request.supported, result.errors),
       "the toolchain does not know it");
  // All the builtins go to the compiler together, since each round takes several of its runs.
  Strings builtins;
  std::ranges::copy_if(request.with, std::back_inserter(builtins), looks_like_builtin);
  const Targets asked = builtins.empty() ? Targets() : targets;
  const BuiltinTable table =
      builtins.empty() ? BuiltinTable() : builtins_of(context.provider(), asked, builtins, wave);
  size_t column = 0;
  for (const std::string& name : request.with) {
    keep(looks_like_builtin(name)
             ? those_with_builtin(table, column++, asked, targets, result.errors)
             : those_with(context.provider(), name, targets, wave, result.errors),
         "it lacks " + name);
  }
  result.value.targets = transformed(targets, &Target::name);
  if (!request.format.empty()) {
    check_offload_list(targets);
    // A build that took a shorter list for the whole would lack code for some GPU.
    result.value.text =
        result.errors.empty() ? formatted(result.value.targets, request.format) : "";
  }
  if (!builtins.empty()) {
    (builtins.size() == request.with.size() ? result.value.toolchain : result.value.compiler) =
        context.provider().compiler().identity();
  }
  if (context.has_toolchain() && !result.value.toolchain) {
    result.value.toolchain = context.provider().identity();
  }
  return result;
}

Partial<api::ToolchainsResult> run_toolchains(Context& context,
                                              const api::ToolchainsRequest& request) {
  api::ToolchainsResult result;
  const Partial<Sessions> installed = context.toolchains().all();
  for (const auto& session : installed.value) {
    if (request.comgr_only && session->toolchain().backend != Backend::comgr) {
      continue;
    }
    try {
      ToolchainProvider provider(session, context.toolchains());
      result.toolchains.push_back({provider.identity(), provider.description().targets});
    } catch (const Error& error) {
      result.unusable.push_back({session->toolchain().path, error.what()});
    }
  }
  return {result, installed.errors};
}

} // namespace libcaps
