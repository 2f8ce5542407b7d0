#include "engine/toolchain_provider.hpp"
#include "queries/operations.hpp"
#include "toolchain/mode.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

std::string term_in_words(const Term& term) {
  if (term.kind == Term::Kind::probe) {
    const std::string_view source = k_probes[term.index].source;
    return contains(source, "\n") ? "a kernel descriptor assembles"
                                  : fmt::format("`{}` assembles", source);
  }
  return fmt::format("{}{}", k_keys[term.index].name,
                     term.kind == Term::Kind::key ? " is set" : " is not set");
}

std::string terms_in_words(TermRange range, std::string_view separator, bool with_values = false) {
  Strings words;
  for (const Term& term : terms_in(range)) {
    words.push_back(fmt::format("{}{}", with_values ? fmt::format("{} if ", term.value) : "",
                                term_in_words(term)));
  }
  words.erase(std::ranges::unique(words).begin(), words.end());
  return join(words, separator);
}

std::string shell_line(const Strings& words) {
  Strings safe(words.size());
  std::ranges::transform(words, safe.begin(), shell_quoted);
  return join(safe, " ");
}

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
  const std::string major = toolchain.llvm_version.substr(0, toolchain.llvm_version.find('.'));
  const std::string clang = toolchain.kind == "libLLVM" ? "clang-" + major : "clang";
  return fmt::format("echo {} | {} {} -o /dev/null", shell_quoted(source),
                     shell_quoted(is_program ? path : clang),
                     shell_line(is_mc ? mode.llvm_mc_arguments() : mode.clang_arguments()));
}

} // namespace

std::string rule_of(const Key& key) {
  std::string rule = "from the catalogue's table, whatever the toolchain";
  if (key.rule == Rule::value) {
    rule = fmt::format("always {}", key.otherwise);
  } else if (key.rule == Rule::first) {
    rule = fmt::format("{}, else {}", terms_in_words(key.terms, ", else ", true), key.otherwise);
  } else if (key.rule != Rule::table) {
    rule = "1 if " + terms_in_words(key.terms, key.rule == Rule::all ? " and " : " or ");
  }
  return key.present_if.count == 0
             ? rule
             : fmt::format("{}; absent unless {}", rule, terms_in_words(key.present_if, " and "));
}

std::vector<size_t> probes_behind(const Key& key) {
  std::vector<size_t> probes;
  for (const TermRange range : {key.terms, key.present_if}) {
    for (const Term& term : terms_in(range)) {
      const bool is_probe = term.kind == Term::Kind::probe;
      for (const size_t probe :
           is_probe ? std::vector<size_t>{term.index} : probes_behind(k_keys[term.index])) {
        if (std::ranges::count(probes, probe) == 0) {
          probes.push_back(probe);
        }
      }
    }
  }
  return probes;
}

Json operations::explain(Context& context, const Arguments& arguments) {
  const Key& key = key_named(arguments.with("key").text("key"));
  const Target target = context.one_target(arguments.with("target").text("target"));
  Provider& provider = context.provider();
  const std::string answer = provider.ask_each(Question::Kind::probes, {&target, 1})[0].value();
  const Value value = values_from(target, answer)[index_of(key)];

  Json result = context.new_result();
  result.update({{"target", target.name()},
                 {"key", fmt::format("{}.{}", key.section, key.name)},
                 {"value", value == k_absent ? Json() : Json(known_value(key, target, value))},
                 {"meaning", key.meaning},
                 {"caveat", text_or_null(key.caveat)},
                 {"source", key.source},
                 {"rule", rule_of(key)},
                 {"probes", Json::array()},
                 {"command", shell_line({"capsctl", "get", "--no-cache", "--toolchain",
                                         provider.path(), target.name(), std::string(key.name)})}});
  const auto objections = decode_objections(answer);
  for (const size_t index : probes_behind(key)) {
    const Mode mode{target, k_probes[index].wave64 && target.has_wave(32),
                    provider.description().triple_form};
    result["probes"].push_back({{"source", k_probes[index].source},
                                {"wave", mode.wave64 ? 64 : target.default_wave()},
                                {"accepted", objections[index].empty()},
                                {"message", text_or_null(objections[index])},
                                {"command", reproduction(provider.description(), provider.path(),
                                                         mode, k_probes[index].source)}});
  }
  return result;
}

} // namespace libcaps
