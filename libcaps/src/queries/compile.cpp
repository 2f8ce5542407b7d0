// A compiler's flags and macros, and its verdict on a user's source.
#include "queries.hpp"
#include "support/file.hpp"
#include "toolchain/compiler.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr size_t k_longest_flag = 65536;

void check_flag_text(const std::string& flag) {
  if (flag.size() > k_longest_flag || contains(flag, {"\0", 1})) {
    throw Error(CAPS_BAD_INPUT, "{} is too long for a flag, or holds a NUL", quote(flag));
  }
}

api::FlagVerdict flag_verdict(const std::string& flag, const Compilation& compilation) {
  using Outcome = Compilation::Outcome;
  Strings words;
  for (const CompilerMessage& message : compilation.messages) {
    words.push_back(message.text);
  }
  const char* unless_accepted = compilation.outcome == Outcome::ignored ? "ignored" : "refused";
  return {flag, compilation.outcome == Outcome::accepted ? "accepted" : unless_accepted,
          unless_empty(join(words, "\n"))};
}

// "-mllvm" and "-x=1" are one flag, and so are "-Xclang -target-feature" and "-Xclang +foo". Judged
// apart, each would be refused, or would mean something else.
Strings with_values_joined(const Strings& words) {
  Strings flags;
  for (size_t at = 0; at < words.size(); ++at) {
    if (!forwards_next(words[at]) || at + 1 == words.size()) {
      flags.push_back(words[at]);
      continue;
    }
    const std::string pair = words[at] + " " + shell_quoted(words[at + 1]);
    if (!words[at + 1].starts_with('-') && at >= 2 && words[at - 2] == words[at]) {
      flags.back() += " " + pair;
    } else {
      flags.push_back(pair);
    }
    ++at;
  }
  return flags;
}

// Each flag is one word, but for those that `flags` takes with their value, such as "-mllvm -x=1".
Strings snippet_flags(const Strings& given, const std::string& compiler) {
  Strings flags = rocm_header_flags(compiler);
  for (const std::string& flag : given) {
    check_flag_text(flag);
    if (flag.starts_with("--offload-arch=")) {
      throw Error(CAPS_BAD_INPUT, "{} is not for the flags; name it among the targets",
                  quote(flag));
    }
    const bool has_value = flag.starts_with("-mllvm ") || flag.starts_with("-Xclang ");
    std::ranges::copy(has_value ? split_command_line(flag) : Strings{flag},
                      std::back_inserter(flags));
  }
  return flags;
}

api::CompileVerdict compile_verdict(const Compilation& compilation) {
  api::CompileVerdict verdict{compilation.outcome == Compilation::Outcome::accepted,
                              compilation.used_headers};
  for (const CompilerMessage& message : compilation.messages) {
    verdict.diagnostics.push_back(
        {unless_empty(message.file),
         message.line != 0 ? std::optional(static_cast<int64_t>(message.line)) : std::nullopt,
         message.severity, message.text});
  }
  return verdict;
}

} // namespace

Partial<api::FlagsResult> run_flags(Context& context, const api::FlagsRequest& request) {
  const auto wave = static_cast<int>(request.wave);
  const std::vector<Target> targets = context.targets(request.targets, wave);
  if (request.flags.empty()) {
    throw Error(CAPS_BAD_INPUT, "no flag was named");
  }
  const Strings flags = with_values_joined(request.flags);
  for (const std::string& flag : flags) {
    check_flag_text(flag);
    if (!trim(flag).starts_with('-') && !trim(flag).starts_with('@')) {
      throw Error(CAPS_BAD_INPUT,
                  "{} is not a flag; quote a flag and its value together, as in '-include a.h'",
                  quote(flag));
    }
  }
  context.limit_work(flags.size(), "flags", targets);
  std::vector<Question> questions;
  for (const Target& target : targets) {
    for (const std::string& flag : flags) {
      questions.push_back({Question::Kind::flag, target.name(), target.needs_wave64(wave), flag});
    }
  }
  Provider& compiler = context.provider().compiler();
  const Answers answers = compiler.ask(questions);
  Partial<api::FlagsResult> result{{{compiler.identity()}}};
  for (size_t index = 0; index < answers.size(); ++index) {
    const Question& question = questions[index];
    auto& verdicts = result.value.targets[question.target];
    if (const Error* error = answers[index].error()) {
      add_error(result.errors, *error);
      verdicts.push_back({.flag = question.text, .error = error->what()});
    } else {
      verdicts.push_back(flag_verdict(question.text, Compilation::decode(answers[index].value())));
    }
  }
  return result;
}

Partial<api::MacrosResult> run_macros(Context& context, const api::MacrosRequest& request) {
  const auto wave = static_cast<int>(request.wave);
  const std::vector<Target> targets = context.targets(request.targets, wave);
  Provider& compiler = context.provider().compiler();
  Partial<api::MacrosResult> result;
  for_each_answer(targets, compiler.macros(targets, wave), result.errors,
                  [&](const Target& target, const Macros& macros) {
                    result.value.targets[target.name()] = macros;
                  });
  result.value.toolchain = compiler.identity();
  return result;
}

Partial<api::CompileResult> run_compile(Context& context, const api::CompileRequest& request) {
  const auto wave = static_cast<int>(request.wave);
  const std::vector<Target> targets = context.targets(request.targets, wave);
  Provider& compiler = context.provider().compiler();
  const Snippet snippet{request.name == "-" ? "" : request.name, request.source.value_or(""),
                        snippet_flags(request.flags, compiler.path())};
  if (snippet.source.size() > k_largest_input) {
    throw Error(CAPS_BAD_INPUT, "a source may have {} MiB at most", k_largest_input >> 20);
  }
  std::vector<Question> questions;
  questions.reserve(targets.size());
  for (const Target& target : targets) {
    questions.push_back(
        {Question::Kind::snippet, target.name(), target.needs_wave64(wave), snippet.encoded()});
  }
  Partial<api::CompileResult> result;
  for_each_answer(targets, compiler.ask(questions), result.errors,
                  [&](const Target& target, const std::string& answer) {
                    result.value.targets[target.name()] =
                        compile_verdict(Compilation::decode(answer));
                  });
  result.value.toolchain = compiler.identity();
  return result;
}

} // namespace libcaps
