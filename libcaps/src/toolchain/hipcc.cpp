#include "toolchain/hipcc.hpp"

#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"
#include "toolchain/library_search.hpp"

#include <algorithm>
#include <sys/resource.h>
#include <sys/stat.h>

namespace libcaps {
namespace {

// With HIPCC_VERBOSE=1, every hipcc prints this and its command before it runs that.
constexpr std::string_view k_command_mark = "hipcc-cmd:";
constexpr size_t k_longest_reply = 65536;

// A site's wrapper may have the name too, and choose among several hipcc by rules of its own.
bool is_amds_hipcc(const std::string& path) {
  std::string text;
  read_file(path, text, k_largest_input);
  if (!text.starts_with("#!")) {
    return contains(text, k_command_mark);
  }
  // Up to ROCm 6.1, hipcc is a short script that hands over to hipcc.pl or hipcc.bin.
  return contains(text.substr(0, text.find('\n')), "perl") &&
         (contains(text, k_command_mark) ||
          (contains(text, "/hipcc.pl") && contains(text, "/hipcc.bin")));
}

// The parts of hipcc, and every place where a release of it looks for clang.
Strings paths_that_sway_hipcc(const std::string& path, const std::string& real,
                              WatchedPaths& watched) {
  Strings paths{path, watched.variable("HIP_CLANG_PATH").value_or("")};
  for (const char* part : {"hipcc.pl", "hipcc.bin", "hipvars.pm"}) {
    paths.push_back(fmt::format("{}/{}", folder_of(real), part));
  }
  const std::string prefix = folder_of(folder_of(real));
  Strings roots{prefix, "/opt/rocm"};
  if (base_name(prefix) == "hip") { // the layout before ROCm 5.2
    roots.push_back(folder_of(prefix));
  }
  for (const char* name : {"HIP_PATH", "HIP_ROCCLR_HOME", "ROCM_PATH"}) {
    if (const auto root = watched.variable(name)) {
      roots.insert(roots.end(), {*root, *root + "/.."});
    }
  }
  for (const std::string& root : roots) {
    for (const char* part : {"bin", "lib", "lib/.hipInfo", "lib/llvm/bin", "llvm/bin"}) {
      paths.push_back(fmt::format("{}/{}", root, part));
    }
  }
  return paths;
}

// The words before the first option, without the quotes that some releases put around a path.
Strings leading_words(std::string_view line) {
  Strings words;
  while (!(line = trim(line)).empty() && !line.starts_with('-')) {
    const bool is_quoted = line.starts_with('"');
    line.remove_prefix(is_quoted ? 1 : 0);
    const std::string& word = words.emplace_back(line.substr(0, line.find(is_quoted ? '"' : ' ')));
    line.remove_prefix(std::min(line.size(), word.size() + 1));
  }
  return words;
}

Strings ask_hipcc(const std::string& path, Strings variables, Duration time_limit) {
  // hipcc looks at the working folder, which may have stalled. Only a relative path needs it.
  const bool needs_folder = std::ranges::any_of(variables, [](const std::string& variable) {
    return (contains(variable, "_PATH=") || contains(variable, "_HOME=")) &&
           !contains(variable, "=/");
  });
  // A named target keeps hipcc from looking for GPUs. The shell joins its output to the socket.
  variables.emplace_back("HIPCC_VERBOSE=1");
  const Child hipcc({"/bin/sh", "-c",
                     R"(cd "$1" && exec "$0" --offload-arch=gfx900 --version >&3 2>&3)",
                     absolute_path(path), needs_folder ? "." : "/"},
                    variables);
  const Deadline deadline = Clock::now() + time_limit;
  std::string reply;
  Transfer transfer = Transfer::done;
  while (transfer == Transfer::done && reply.size() < k_longest_reply) {
    transfer = receive_some(hipcc.socket(), reply, deadline);
  }
  if (transfer == Transfer::timed_out) {
    throw Error(CAPS_NO_TOOLCHAIN, "{} timed out when asked for its compiler", quote(path));
  }
  for (const std::string_view line : split_lines(reply)) {
    if (line.starts_with(k_command_mark)) {
      if (Strings words = leading_words(line.substr(k_command_mark.size())); !words.empty()) {
        return words;
      }
    }
  }
  throw Error(CAPS_NO_TOOLCHAIN, "{} did not name its compiler, and printed {}", quote(path),
              quote(trim(reply)));
}

// A file holds a key and then a command, one word a line. The start of the key names the file, so
// there are never more than 256.
std::string reply_file(const std::string& cache_folder, const std::string& key) {
  return fmt::format("{}/hipcc-{}", cache_folder, key.substr(0, 2));
}

Strings kept_reply(const std::string& cache_folder, const std::string& key) {
  const std::string file = reply_file(cache_folder, key);
  std::string text;
  if (cache_folder.empty() || !S_ISREG(FileStamp::of(file).mode) ||
      read_file(file, text, k_longest_reply) != 0) {
    return {};
  }
  const auto lines = split(text, "\n");
  return lines.size() > 1 && lines[0] == key && text.ends_with('\n')
             ? Strings(lines.begin() + 1, lines.end())
             : Strings();
}

void keep_reply(const std::string& cache_folder, const std::string& key, const Strings& command) {
  rlimit file_size{};
  getrlimit(RLIMIT_FSIZE, &file_size);
  try {
    // A write past the limit on file size would kill the host.
    if (!cache_folder.empty() && file_size.rlim_cur > k_longest_reply) {
      replace_file(reply_file(cache_folder, key),
                   fmt::format("{}\n{}\n", key, join(command, "\n")));
    }
  } catch (const Error&) { // NOLINT(bugprone-empty-catch): hipcc is asked again the next time
  }
}

} // namespace

Strings hipcc_command(const std::string& path, const std::string& real,
                      const HipccSettingsSource& settings, WatchedPaths& watched) {
  if (const std::string_view name = base_name(real);
      name != "hipcc" && name != "hipcc.bin" && name != "hipcc.pl") {
    return {};
  }
  const std::string search_path = watched.variable("PATH").value_or("/usr/bin:/bin");
  Strings variables = watched.assignments(k_hipcc_variables);
  variables.push_back("PATH=" + search_path);
  std::string facts = fmt::format("{}\n{}\n{}\n", path, real, join(variables, "\n"));
  bool are_stamps_trusted = true;
  for (const std::string& swaying : paths_that_sway_hipcc(path, real, watched)) {
    const FileStamp stamp = watched.watch(swaying);
    facts += stamp.exists() ? stamp.text() : "- ";
    are_stamps_trusted = are_stamps_trusted && !stamp.is_too_recent();
  }
  const std::string key = digest(facts);
  const auto [cache_folder, time_limit] = settings ? settings() : HipccSettings();

  const auto names_a_clang = [&](const Strings& command) {
    return !command.empty() && contains(base_name(command.back()), "clang") &&
           watched.watch(command.back()).exists();
  };
  Strings command = kept_reply(cache_folder, key);
  if (!names_a_clang(command)) {
    if (!is_amds_hipcc(real)) {
      return {};
    }
    command = ask_hipcc(path, std::move(variables), time_limit);
    if (are_stamps_trusted && names_a_clang(command)) {
      keep_reply(cache_folder, key, command);
    }
  }
  if (!contains(command[0], "/")) {
    const std::string found = find_on_path(command[0], search_path, watched);
    command[0] = found.empty() ? command[0] : found;
  }
  return command;
}

} // namespace libcaps
