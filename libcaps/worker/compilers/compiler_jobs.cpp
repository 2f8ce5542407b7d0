#include "compilers/compiler_jobs.hpp"

#include "compilers/builtins.hpp"
#include "compilers/trials.hpp"
#include "support/lists.hpp"
#include "support/scratch.hpp"
#include "toolchain/compiler.hpp"

namespace libcaps {
namespace {

template <typename T> Strings encode_each(const std::vector<Result<T>>& results) {
  return transformed(results, [](const Result<T>& result) {
    return result.error() != nullptr ? encode_failure(*result.error()) : result.value().encoded();
  });
}

Strings describe_calls(CallFormer& former, const Strings& names) {
  const Calls calls = former.form(names);
  const auto features = former.features_of(calls);
  std::vector<Result<BuiltinCall>> results;
  results.reserve(calls.size());
  for (size_t index = 0; index < calls.size(); ++index) {
    results.push_back(features[index].map([&](const std::string& needs) {
      return BuiltinCall{calls[index]->signature ? calls[index]->source() : "", needs};
    }));
  }
  return encode_each(results);
}

} // namespace

Strings CompilerJobs::run(const Job& job) {
  try {
    // Nothing is remembered of a wrapper, since the compiler behind it may be replaced.
    CallFormer for_this_job(m_clang);
    return answer(job, job.toolchain.is_self_contained ? m_former : for_this_job);
  } catch (const Error& error) {
    return {job.texts.size(), encode_failure(error)};
  }
}

Strings CompilerJobs::answer(const Job& job, CallFormer& former) const {
  using Kind = Question::Kind;
  if (job.toolchain.kind != "clang") {
    throw Error(CAPS_NO_TOOLCHAIN,
                "this needs a compiler, and the toolchain {} is an {}; name a clang or hipcc with "
                "--toolchain or CAPS_TOOLCHAIN",
                m_compiler.path, job.toolchain.kind);
  }
  if (!job.folder.empty()) { // a worker that was killed leaves its scratch folders behind
    sweep_scratch_folders(temporary_folder());
  }
  switch (job.kind) {
  case Kind::builtin_names: // the strings in a wrapper are not those of the compiler that it runs
    return {job.toolchain.is_self_contained ? join(read_builtin_names(m_compiler), " ") : ""};
  case Kind::builtin_call:
    return describe_calls(former, job.texts);
  case Kind::builtin:
    return encode_each(
        judge_builtins(m_clang, parse_target(job.target), job.wave64, former.form(job.texts)));
  case Kind::macros:
    return {list_macros(job)};
  case Kind::flag:
    return encode_each(judge_flags(m_clang, parse_target(job.target), job.wave64, job.texts));
  default:
    return {judge_snippet(m_clang, parse_target(job.target), job.wave64,
                          Snippet::decode(job.texts.at(0)))
                .encoded()};
  }
}

std::string CompilerJobs::list_macros(const Job& job) const {
  const Target target = parse_target(job.target);
  const ClangRun run = m_clang.run(
      bare_hip_arguments(target, job.wave64) + Strings{"-dM", "-E", "-o", "-", "-"}, "");
  const Macros macros = decode_macros(run.output);
  if (!run.succeeded() || !macros.contains(target_macro(target)) ||
      !macros.contains("__HIP_DEVICE_COMPILE__")) {
    throw m_clang.failure(fmt::format("cannot preprocess HIP for {}: {}", target.name(),
                                      run.succeeded() ? "it printed no macros of that device pass"
                                                      : run.objection()));
  }
  return run.output;
}

} // namespace libcaps
