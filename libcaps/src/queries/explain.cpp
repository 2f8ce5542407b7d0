#include "catalogue/rule_text.hpp"
#include "engine/toolchain_provider.hpp"
#include "queries/operations.hpp"
#include "toolchain/mode.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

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

Json operations::explain(Context& context, const Arguments& arguments) {
  const Key& key = key_named(arguments.with("key").text("key"));
  const Target target = context.one_target(arguments.with("target").text("target"));
  Provider& provider = context.provider();
  const std::string answer = provider.ask_each(Question::Kind::probes, {&target, 1})[0].value();
  const Value value = values_from(target, answer)[index_of(key)];

  Json result = context.new_result();
  result.update({{"target", target.name()},
                 {"key", fmt::format("{}.{}", section_key(key).section, key.name)},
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
