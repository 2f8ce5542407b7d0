#include "compilers/outputs.hpp"

#include "model/compiler_answers.hpp"
#include "support/file.hpp"
#include "toolchain/compiler.hpp"

#include <algorithm>
#include <array>
#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace libcaps {
namespace {

constexpr size_t k_most_response_files = 100;

// The next word is the path.
constexpr auto k_separate_outputs = std::to_array<std::string_view>(
    {"-o", "--output", "-MF", "-MJ", "-dependency-file", "-dependency-dot", "-dumpdir", "-dsym-dir",
     "-serialize-diagnostics", "--serialize-diagnostics", "-serialize-diagnostic-file",
     "-gen-cdb-fragment-path", "-module-dependency-dir", "-split-dwarf-output", "-opt-record-file",
     "-header-include-file", "-diagnostic-log-file", "-stack-usage-file"});

// The rest of the word is the path.
constexpr auto k_joined_outputs = std::to_array<std::string_view>(
    {"-o", "--output=", "-MF", "-MJ", "-Wp,-MD,", "-Wp,-MMD,", "-ftime-trace=",
     "-foptimization-record-file=", "-fproc-stat-report=", "-fcrash-diagnostics-dir=",
     "-fmodules-cache-path=", "-fmodule-output=", "-fthin-link-bitcode=", "-stats-file=",
     "-info-output-file=", "--info-output-file=", "-ir-dump-directory="});

// One that cannot be read is left for the compiler to complain about.
Strings with_response_files_read(Strings words) {
  for (size_t at = 0, count = 0; at < words.size();) {
    std::string text;
    if (!words[at].starts_with('@') || read_file(words[at].substr(1), text, k_largest_input) != 0) {
      ++at;
      continue;
    }
    if (++count > k_most_response_files) {
      throw Error(CAPS_BAD_INPUT, "the response file {} includes itself", quote(words[at]));
    }
    const Strings inner = split_command_line(without_byte_order_mark(text));
    words.insert(words.erase(words.begin() + static_cast<ptrdiff_t>(at)), inner.begin(),
                 inner.end());
  }
  return words;
}

} // namespace

Strings with_outputs_in(const std::string& scratch, const std::string& object,
                        const Strings& flags) {
  Strings words = with_response_files_read(flags);
  for (size_t at = 0; at < words.size(); ++at) {
    std::string& word = words[at];
    const bool is_forwarded = at > 0 && forwards_next(words[at - 1]);
    const auto path_for = [&](std::string_view flag) {
      return flag == "-o" || flag.starts_with("--output") ? object
                                                          : fmt::format("{}/out{}", scratch, at);
    };
    const auto* joined = std::ranges::find_if(k_joined_outputs, [&](std::string_view flag) {
      const bool is_other_option = is_forwarded || word.starts_with("-obj") ||
                                   word.starts_with("-offload") || word.starts_with("-openmp");
      return word.starts_with(flag) && !(flag == "-o" && is_other_option);
    });
    if (std::ranges::count(k_separate_outputs, word) > 0) {
      const std::string path = path_for(word);
      at += is_forwarded ? 2 : 1;
      if (at < words.size()) {
        words[at] = path;
      }
    } else if (joined != k_joined_outputs.end()) {
      word = std::string(*joined) + path_for(*joined);
    } else if (const std::string name = word.substr(0, word.find('='));
               (word == name || word.ends_with("=cwd")) && word.starts_with('-') &&
               (name.ends_with("-save-temps") || name.ends_with("-save-stats"))) {
      word = name + "=obj";
    }
  }
  return words;
}

void confine_writes_to(const std::string& folder) {
  const long version =
      syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  if (version < 1) {
    return;
  }
  // Debian 12's header lacks the name of the last, which Linux 6.2 added.
  constexpr uint64_t k_truncate = uint64_t{1} << 14;
  const uint64_t to_files = LANDLOCK_ACCESS_FS_WRITE_FILE | (version >= 3 ? k_truncate : 0);
  const landlock_ruleset_attr handled{to_files | LANDLOCK_ACCESS_FS_REMOVE_DIR |
                                      LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR |
                                      LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SYM};
  const Fd rules(
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
  const auto allow = [&rules](const char* path, uint64_t access) {
    const Fd file(open(path, O_PATH | O_CLOEXEC));
    const landlock_path_beneath_attr rule{access, file.get()};
    return syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
  };
  if (!allow(folder.c_str(), handled.handled_access_fs) || !allow("/dev/null", to_files) ||
      prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      syscall(SYS_landlock_restrict_self, rules.get(), 0) != 0) {
    throw Error(CAPS_SYSTEM_ERROR, "cannot keep the compiler's outputs in {}: {}", folder,
                errno_text(errno));
  }
}

} // namespace libcaps
