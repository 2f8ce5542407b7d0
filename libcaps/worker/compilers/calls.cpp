#include "compilers/calls.hpp"

#include "catalogue/builtins.hpp"
#include "parallel.hpp"
#include "support/file.hpp"
#include "support/lists.hpp"
#include "toolchain/compiler.hpp"

#include <algorithm>
#include <cstring>

namespace libcaps {
namespace {

constexpr size_t k_bytes_per_argument = 256;
constexpr size_t k_calls_per_run = 420;
constexpr std::string_view k_needs_feature = " needs target feature ";

// One function with a statement on each line, so that an error's line names its statement. They
// must share a function, since code generation ends after the first that has an error.
class Statements {
public:
  size_t add(std::string_view expression) {
    m_body += fmt::format("(void){};\n", expression);
    return ++m_count;
  }

  // Any target will do, since the front end checks a call's arguments before its features.
  void run(const Clang& clang, const Strings& action) {
    m_run = clang.run(
        bare_hip_arguments(parse_target("gfx900"), false) + action +
            Strings{"-ferror-limit=0", "-fno-spell-checking", "-w", "-"},
        fmt::format("{}__attribute__((global)) void calls(char* p) {{\n#line 1 \"calls\"\n{}}}\n",
                    k_vector_aliases, m_body));
    for (const CompilerMessage& message : m_run.messages) {
      if (message.file == "calls" && message.severity == "error") {
        m_errors[message.line] += message.text + "\n";
      }
    }
  }

  [[nodiscard]] const ClangRun& result() const { return m_run; }
  const std::string& errors_at(size_t line) { return m_errors[line]; }

private:
  std::string m_body;
  size_t m_count = 0;
  ClangRun m_run;
  std::map<size_t, std::string> m_errors;
};

Error failed_controls(const Clang& clang, const ClangRun& run) {
  return clang.failure(fmt::format("does not judge builtins as a clang would: {}",
                                   run.succeeded() ? "it took a bad call" : run.objection()));
}

} // namespace

std::string Call::expression(int immediate) const {
  const Strings& types = signature.value().parameters; // NOLINT(*-unchecked-optional-access)
  Strings arguments;
  for (size_t place = 0; place < types.size(); ++place) {
    if (immediates.contains(place)) {
      arguments.push_back(std::to_string(immediate));
    } else if (types[place] == "const char*") { // a string is the name of a scope
      arguments.emplace_back("\"agent\"");
    } else {
      arguments.push_back(fmt::format("*({}*)(p + {})", without_address_space(types[place]),
                                      place * k_bytes_per_argument));
    }
  }
  for (const auto& [place, text] : set_arguments(name, types.size())) {
    arguments.resize(std::max(arguments.size(), place + 1));
    arguments[place] = text;
  }
  return fmt::format("{}({})", name, join(arguments, ", "));
}

std::string Call::kernel_name() const {
  return std::string(k_kernel_prefix) + name.substr(k_builtin_prefix.size());
}

std::string Call::kernel(int immediate) const {
  const std::string& result = signature.value().result; // NOLINT(*-unchecked-optional-access)
  const std::string call = expression(immediate);
  std::string body = fmt::format("auto result = {}; *(decltype(result)*)p = result;", call);
  if (result == "void") {
    body = call + ";";
  } else if (contains(result, "predicate")) { // its type cannot be stored
    body = fmt::format("if ({}) *p = 1;", call);
  }
  return fmt::format("extern \"C\" __attribute__((global)) void {}(char* p) {{ {} }}\n",
                     kernel_name(), body);
}

std::string Call::source(int immediate) const {
  const std::string line = kernel(immediate);
  return std::string(contains(line, "vec<") ? k_vector_aliases : "") + line;
}

Calls CallFormer::form(const Strings& names) {
  const std::lock_guard lock(m_mutex);
  std::vector<Call> fresh;
  for (const std::string& name : names) {
    if (!m_calls.contains(name)) {
      fresh.push_back({name});
    }
  }
  const size_t parts = (fresh.size() + k_calls_per_run - 1) / k_calls_per_run;
  in_parallel(parts, most_compilers(), [&](size_t part) {
    const size_t start = fresh.size() * part / parts;
    const auto calls = std::span(fresh).subspan(start, (fresh.size() * (part + 1) / parts) - start);
    read_signatures(calls);
    find_immediates(calls);
  });
  for (const Call& call : fresh) {
    m_calls.emplace(call.name, call);
  }
  return transformed(names,
                     [this](const std::string& name) -> const Call* { return &m_calls.at(name); });
}

// Naming a builtin is an error, but declares it. Calling one with no arguments may crash clang.
void CallFormer::read_signatures(std::span<Call> calls) const {
  Statements statements;
  for (const Call& call : calls) {
    statements.add(call.name);
  }
  statements.add("__builtin_amdgcn_s_sleep");
  const size_t bad_control = statements.add("__builtin_amdgcn_no_such_builtin");
  statements.run(m_clang, {"-fsyntax-only", "-Xclang", "-ast-dump"});

  // FunctionDecl 0x55e4 <col:7> col:7 implicit used __builtin_amdgcn_s_sleep 'void (int)' extern
  std::map<std::string_view, std::string_view> types;
  for (const std::string_view line : split(statements.result().output, "\n")) {
    const auto parts = split(line, "'");
    if (const size_t name = parts[0].find(k_builtin_prefix);
        name != std::string_view::npos && parts.size() > 1 && contains(parts[0], "FunctionDecl")) {
      types.emplace(trim(parts[0].substr(name)), parts[1]);
    }
  }
  if (!statements.result().finished() || !types.contains("__builtin_amdgcn_s_sleep") ||
      !contains(statements.errors_at(bad_control), "undeclared")) {
    throw failed_controls(m_clang, statements.result());
  }
  for (size_t index = 0; index < calls.size(); ++index) {
    if (!contains(statements.errors_at(index + 1), "undeclared")) {
      // A type that cannot be read leaves a call that does not compile, and so no answer.
      calls[index].signature = Signature::parse(types[calls[index].name]).value_or(Signature{"?"});
    }
  }
}

// Each integer argument is made a variable in turn, while the others are constants.
void CallFormer::find_immediates(std::span<Call> calls) const {
  struct Trial {
    Call* call;
    size_t place;
    size_t line;
  };
  std::vector<Trial> trials;
  Statements statements;
  for (Call& call : calls) {
    Call trial = call;
    const Strings types = call.signature.value_or(Signature()).parameters;
    const auto given = set_arguments(call.name, types.size());
    for (size_t place = 0; place < types.size(); ++place) {
      if (is_integer_type(types[place]) && !given.contains(place)) {
        trial.immediates.insert(place);
      }
    }
    for (const size_t place : std::set(trial.immediates)) {
      trial.immediates.erase(place);
      trials.push_back({&call, place, statements.add(trial.expression())});
      trial.immediates.insert(place);
    }
  }
  if (trials.empty()) {
    return;
  }
  const size_t good_control = statements.add("__builtin_amdgcn_s_sleep(1)");
  const size_t bad_control = statements.add("__builtin_amdgcn_s_sleep(*p)");
  statements.run(m_clang, {"-fsyntax-only"});
  if (!statements.result().finished() && contains(statements.result().log, "Stack dump:")) {
    // A call that crashes the front end will do so again when it is compiled, and gets no answer.
    if (calls.size() > 1) {
      find_immediates(calls.first(calls.size() / 2));
      find_immediates(calls.subspan(calls.size() / 2));
    } else {
      calls[0].signature = Signature{"?"};
    }
    return;
  }
  if (!statements.errors_at(good_control).empty() ||
      !contains(statements.errors_at(bad_control), "constant")) {
    throw failed_controls(m_clang, statements.result());
  }
  for (const Trial& trial : trials) {
    if (contains(statements.errors_at(trial.line), "constant")) {
      trial.call->immediates.insert(trial.place);
    }
  }
}

// With no processor, the front end names the features of every call. Some calls fail earlier, which
// keeps it from checking the others, so those are tried again.
std::vector<Result<std::string>> CallFormer::features_of(const Calls& calls) const {
  std::vector<Result<std::string>> features(calls.size(), std::string());
  std::vector<std::vector<size_t>> groups(1);
  for (size_t index = 0; index < calls.size(); ++index) {
    if (calls[index]->signature) {
      groups[0].push_back(index);
    }
  }
  while (!groups.empty()) {
    const std::vector<size_t> group = std::move(groups.back());
    groups.pop_back();
    if (group.empty()) {
      continue;
    }
    Statements statements;
    for (const size_t index : group) {
      statements.add(calls[index]->expression());
    }
    const size_t control = statements.add("__builtin_amdgcn_s_memrealtime()");
    statements.run(m_clang,
                   {"-S", "-emit-llvm", "-o", "-", "-Xclang", "-target-cpu", "-Xclang", ""});
    std::vector<size_t> rest;
    for (size_t at = 0; at < group.size(); ++at) {
      const std::string& errors = statements.errors_at(at + 1);
      if (const size_t found = errors.find(k_needs_feature); found != std::string::npos) {
        const size_t start = found + k_needs_feature.size();
        features[group[at]] = errors.substr(start, errors.find('\n', start) - start);
      } else if (errors.empty()) {
        rest.push_back(group[at]);
      }
    }
    if (contains(statements.errors_at(control), k_needs_feature)) {
      continue;
    }
    if (rest.size() < group.size()) {
      groups.push_back(rest);
    } else if (rest.size() == 1 || statements.result().finished()) {
      for (const size_t index : rest) {
        features[index] = failed_controls(m_clang, statements.result());
      }
    } else {
      const auto middle = rest.begin() + (std::ssize(rest) / 2);
      groups.emplace_back(rest.begin(), middle);
      groups.emplace_back(middle, rest.end());
    }
  }
  return features;
}

Strings read_builtin_names(const Toolchain& compiler) {
  std::set<std::string> names;
  for (const ToolchainFile& file : compiler.files) {
    if (base_name(file.path).starts_with("libLLVM")) {
      continue;
    }
    const MappedFile mapped(file.path);
    std::string_view rest = mapped.bytes();
    while (const void* found =
               memmem(rest.data(), rest.size(), k_builtin_prefix.data(), k_builtin_prefix.size())) {
      rest.remove_prefix(static_cast<size_t>(static_cast<const char*>(found) - rest.data()));
      if (const std::string_view name = rest.substr(0, rest.find('\0')); is_builtin_name(name)) {
        names.emplace(name);
      }
      rest.remove_prefix(k_builtin_prefix.size());
    }
  }
  return {names.begin(), names.end()};
}

} // namespace libcaps
