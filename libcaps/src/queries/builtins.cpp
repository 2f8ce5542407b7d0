// Which builtins a compiler takes for a target.
#include "queries/builtins.hpp"

#include "catalogue/builtins.hpp"
#include "catalogue/mnemonics.hpp"
#include "queries.hpp"
#include "toolchain/compiler.hpp"

namespace libcaps {
namespace {

// A slip must not read as "no". A name that is like none we know may be a newer builtin.
void refuse_misspelt_builtin(const std::string& name) {
  if (const std::string near = nearest_builtin(name); !near.empty()) {
    const Strings whole = listed_builtins();
    const std::vector<std::string_view> listed(whole.begin(), whole.end());
    throw Error(CAPS_BAD_INPUT, "{} is not a builtin{}", quote(name),
                slip_suggestion(name, near, listed));
  }
}

BuiltinAnswers ask_about(Provider& provider, std::span<const Target> targets, const Strings& names,
                         int wave) {
  for (const std::string& name : names) {
    if (!is_builtin_name(name)) {
      refuse_misspelt_builtin(name.substr(0, 200));
      throw Error(CAPS_BAD_INPUT, "{} is not of the form {}NAME; `compile` takes any other call",
                  quote(name), k_builtin_prefix);
    }
  }
  return provider.builtins(targets, wave, names, true);
}

api::Existence builtin_entry(const std::string& name, const BuiltinVerdict& verdict,
                             const Result<BuiltinCall>& call) {
  using Outcome = BuiltinVerdict::Outcome;
  if (verdict.outcome == Outcome::unknown_name) {
    return {name, false, "noSuchBuiltin"};
  }
  api::Existence entry{name, verdict.exists(), verdict.exists() ? "exists" : "notOnThisGpu",
                       unless_empty(verdict.signature)};
  entry.needs = unless_empty(call.error() == nullptr ? call.value().needs : "");
  if (verdict.outcome == Outcome::front_end) {
    entry.stage = "frontEnd";
    entry.message = entry.needs ? "needs target feature " + *entry.needs : "__has_builtin is false";
  } else if (verdict.outcome == Outcome::back_end) {
    entry.stage = "backEnd";
    entry.message = verdict.message;
  }
  return entry;
}

BuiltinTable table_of(const BuiltinAnswers& answers, const Strings& names) {
  BuiltinTable table;
  for (const auto& verdicts : answers.verdicts) {
    const bool is_first = table.empty();
    auto& row = table.emplace_back();
    for (size_t at = 0; at < names.size(); ++at) {
      row.push_back(verdicts[at].map([&](const BuiltinVerdict& verdict) {
        // A name that is unknown is so on every target.
        if (verdict.outcome == BuiltinVerdict::Outcome::unknown_name &&
            (is_first || table[0][at].error() != nullptr)) {
          refuse_misspelt_builtin(names[at]);
        }
        return builtin_entry(names[at], verdict, answers.calls[at]);
      }));
    }
  }
  return table;
}

} // namespace

BuiltinTable builtins_of(Provider& provider, std::span<const Target> targets, const Strings& names,
                         int wave) {
  return names.empty() ? BuiltinTable(targets.size())
                       : table_of(ask_about(provider, targets, names, wave), names);
}

api::ExplainResult explain_builtin(Context& context, const api::ExplainRequest& request) {
  const auto wave = static_cast<int>(request.wave);
  const Target target = context.one_target(request.target, wave);
  Provider& compiler = context.provider().compiler();
  const BuiltinAnswers answers = ask_about(compiler, {&target, 1}, {request.key}, wave);
  const api::Existence entry = table_of(answers, {request.key})[0][0].value();
  api::ExplainResult result{
      {request.key, entry.exists ? 1 : 0, "A call compiles to an object file."},
      compiler.identity(),
      target.name()};
  result.source = compiler.path();
  result.rule = entry.status == "noSuchBuiltin" ? "the compiler has no builtin of this name"
                                                : "the call becomes an object";
  result.builtin = entry;
  const std::string& tried = answers.verdicts[0][0].value().source;
  if (const std::string source = tried.empty() ? answers.calls[0].value().source : tried;
      !source.empty()) {
    const std::string command =
        fmt::format("echo {} | {} {} {} -o /dev/null -", shell_quoted(trim(source)),
                    shell_quoted(compiler.path()),
                    shell_line(bare_hip_arguments(target, target.needs_wave64(wave))),
                    shell_line(object_arguments()));
    result.probes.push_back(
        {std::string(trim(source)), target.wave(wave), entry.exists, entry.message, command});
  }
  result.command =
      shell_line({"capsctl", "has", "--no-cache", "--toolchain", compiler.path(), "--wave",
                  std::to_string(target.wave(wave)), target.name(), request.key});
  return result;
}

Partial<api::BuiltinsResult> run_builtins(Context& context, const api::BuiltinsRequest& request) {
  const auto wave = static_cast<int>(request.wave);
  const std::vector<Target> targets = context.targets(request.targets, wave);
  const Strings patterns = checked_patterns(request.patterns);
  Provider& compiler = context.provider().compiler();
  BuiltinNames all = compiler.builtin_names();
  std::erase_if(all.names, [&](const std::string& name) {
    const std::string whole = lower(name);
    return !matches_any(patterns, whole) &&
           !matches_any(patterns, std::string_view(whole).substr(k_builtin_prefix.size()));
  });
  context.limit_work(all.names.size(), "builtins", targets);

  const BuiltinAnswers answers = compiler.builtins(targets, wave, all.names, false);
  Partial<api::BuiltinsResult> result{{{compiler.identity()}, {}, {}, all.is_complete}};
  for (size_t index = 0; index < targets.size(); ++index) {
    Strings names;
    size_t failures = 0;
    for (size_t at = 0; at < all.names.size(); ++at) {
      const Result<BuiltinVerdict>& verdict = answers.verdicts[index][at];
      if (verdict.error() != nullptr) {
        add_error(result.errors, *verdict.error());
        ++failures;
        continue;
      }
      if (verdict.value().exists()) {
        names.push_back(all.names[at]);
      }
      if (!verdict.value().signature.empty()) {
        result.value.signatures.try_emplace(all.names[at], verdict.value().signature);
      }
    }
    if (all.names.empty()) {
      compiler.require(targets[index]);
    }
    if (failures == 0 || failures < all.names.size()) {
      result.value.targets[targets[index].name()] = std::move(names);
    }
  }
  if (!all.is_complete) {
    result.warnings.emplace_back(
        "this compiler does not show its builtins, so any that are newer than libcaps are missing");
  }
  return result;
}

} // namespace libcaps
