#include "catalogue/rule_text.hpp"
#include "queries.hpp"
#include "queries/builtins.hpp"
#include "queries/keys.hpp"
#include "toolchain/mode.hpp"

namespace libcaps {
namespace {

// A library has no command line of its own, so capsctl stands in, or where the probe needs a wave
// size that the target lacks and capsctl refuses, a clang.
std::string reproduction(const Description& toolchain, const std::string& path, const Mode& mode,
                         std::string_view source) {
  const bool is_mc = toolchain.kind == "llvm-mc";
  const bool is_program = is_mc || toolchain.kind == "clang";
  if (!is_program && (!mode.wave64 || mode.target.has_wave(64))) {
    return shell_line({"capsctl", "asm", "--no-cache", "--toolchain", path, mode.target.name(),
                       "--wave", mode.wave64 ? "64" : std::to_string(mode.target.default_wave()),
                       std::string(source)});
  }
  const std::string clang =
      toolchain.kind == "libLLVM" ? "clang-" + major_of(toolchain.llvm_version) : "clang";
  return fmt::format("echo {} | {} {} -o /dev/null", shell_quoted(source),
                     shell_quoted(is_program ? path : clang),
                     shell_line(is_mc ? mode.llvm_mc_arguments() : mode.clang_arguments()));
}

api::KeyValue key_value(const Key& key, const Values& values) {
  const Value value = values[index_of(key)];
  return {name_in_answer(key, values), is_known(value) ? std::optional(value) : std::nullopt,
          std::string(key.meaning())};
}

std::vector<api::Probe> probes_of(Provider& provider, const Key& key, const Target& target) {
  const std::string answer = provider.ask_each(Question::Kind::probes, {&target, 1})[0].value();
  const auto objections = decode_objections(answer);
  std::vector<api::Probe> probes;
  for (const size_t index : probes_behind(key)) {
    const std::string source(k_probes[index].source);
    const Mode mode{target, k_probes[index].wave64 && target.has_wave(32),
                    provider.description().triple_form};
    probes.push_back({source, mode.wave64 ? 64 : target.default_wave(), objections[index].empty(),
                      unless_empty(objections[index]),
                      reproduction(provider.description(), provider.path(), mode, source)});
  }
  return probes;
}

} // namespace

Partial<api::ExplainResult> run_explain(Context& context, const api::ExplainRequest& request) {
  if (looks_like_builtin(request.key)) {
    return {explain_builtin(context, request)};
  }
  if (request.wave != 0) {
    throw Error(CAPS_BAD_INPUT, "a wave size is only for a builtin; a key's probes have their own");
  }
  const Key& key = key_named(request.key);
  const Target target = context.one_target(request.target);
  Provider& provider = context.provider();
  const Values values = provider.values({&target, 1})[0].value();
  if (values[index_of(key)] == k_unknown) {
    throw Error(CAPS_NOT_KNOWN, why_not_known(key, target));
  }
  api::ExplainResult result{key_value(key, values), provider.identity(), target.name()};
  const Key& other = is_bare(key) ? section_key(key) : bare_key(key);
  if (values[index_of(other)] != values[index_of(key)]) {
    result.other = key_value(other, values);
  }
  const bool derived = is_derived(key, target, values);
  result.caveat = unless_empty(section_key(key).caveat());
  result.source = derived ? provider.path() : key.source();
  result.rule = derived ? "derived from the toolchain, since the catalogue lacks it" : rule_of(key);
  result.probes = probes_of(provider, key, target);
  result.command = shell_line(
      {"capsctl", "get", "--no-cache", "--toolchain", provider.path(), target.name(), request.key});
  return {result};
}

} // namespace libcaps
