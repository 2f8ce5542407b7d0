#include "compilers/clang.hpp"

#include "compilers/outputs.hpp"
#include "support/lists.hpp"
#include "support/process.hpp"
#include "support/scope_exit.hpp"

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <elf.h>
#include <fcntl.h>
#include <future>
#include <sys/wait.h>
#include <unistd.h>

namespace libcaps {
namespace {

constexpr size_t k_most_messages = 10'000;
constexpr size_t k_longest_log = size_t{16} << 20;

// Counts the compilers of all jobs together.
class CompilerSlots {
public:
  void take() {
    std::unique_lock lock(m_mutex);
    m_freed.wait(lock, [this] { return m_free > 0; });
    --m_free;
  }

  void give_back() {
    const std::lock_guard lock(m_mutex);
    ++m_free;
    m_freed.notify_one();
  }

private:
  std::mutex m_mutex;
  std::condition_variable m_freed;
  size_t m_free = most_compilers();
};

// Reads "file:line:column: severity: text", "clang: severity: text" or "severity: text".
std::optional<CompilerMessage> message_in(std::string_view line) {
  const std::string padded = ": " + std::string(line);
  size_t start = std::string::npos;
  std::string_view severity;
  for (const std::string_view word : {"fatal error", "error", "warning", "note"}) {
    if (const size_t at = padded.find(fmt::format(": {}: ", word)); at < start) {
      start = at;
      severity = word;
    }
  }
  if (severity.empty()) {
    // The back end prints these with no severity.
    const bool is_warning = contains(line, "is not a recognized");
    const bool is_error = line.starts_with("LLVM ERROR") || contains(line, "(LLVM option parsing)");
    if (!is_warning && (!is_error || contains(line, "Did you mean"))) {
      return std::nullopt;
    }
    return CompilerMessage{"", 0, is_warning ? "warning" : "error", std::string(line)};
  }
  CompilerMessage message{"", 0, severity == "fatal error" ? "error" : std::string(severity),
                          padded.substr(start + severity.size() + 4)};
  std::string_view place = line.substr(0, std::max<size_t>(start, 2) - 2);
  for (int count = 0; count < 2 && contains(place, ":"); ++count) {
    const size_t colon = place.rfind(':');
    if (const auto number = parse_number(place.substr(colon + 1))) {
      message.line = *number;
      message.file = place = place.substr(0, colon);
    }
  }
  return message;
}

std::vector<CompilerMessage> messages_in(std::string_view log) {
  std::vector<CompilerMessage> messages;
  for (const std::string_view line : split(log, "\n")) {
    if (line.starts_with("PLEASE submit") || line == "Stack dump:" ||
        messages.size() == k_most_messages) {
      break;
    }
    if (auto message = message_in(line)) {
      messages.push_back(std::move(*message));
    }
  }
  return messages;
}

// Fills in the status and the log. A clang that has begun to list its stack frames is ended, since
// it has said all that matters, and the list would add half to the time of the compile.
void run_to_end(const Strings& command, const Strings& variables, const Fd& in, const Fd& out,
                ClangRun& run) {
  constexpr std::string_view k_frames_follow = "\nStack dump without symbol names";
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw Error(CAPS_SYSTEM_ERROR, "cannot make a pipe: {}", errno_text(errno));
  }
  const Fd log(ends[0]);
  const pid_t pid = spawn(command, variables, {in.get(), out.get(), Fd(ends[1]).get(), -1}, false);
  std::array<char, 16384> piece{};
  for (ssize_t size = 0;
       (size = TEMP_FAILURE_RETRY(read(log.get(), piece.data(), piece.size()))) > 0;) {
    const size_t searched = run.log.size() - std::min(run.log.size(), k_frames_follow.size());
    run.log.append(piece.data(), static_cast<size_t>(size));
    if (run.log.find(k_frames_follow, searched) != std::string::npos ||
        run.log.size() > k_longest_log) {
      kill(pid, SIGKILL);
      break;
    }
  }
  TEMP_FAILURE_RETRY(waitpid(pid, &run.status, 0));
}

} // namespace

// With ROCm's headers each takes 70 MB beside the libraries that they share, and a worker with its
// compilers must stay under 300 MB.
size_t most_compilers() { return std::min<size_t>(usable_processors(), 3); }

bool ClangRun::finished() const {
  return WIFEXITED(status) && WEXITSTATUS(status) <= 1 && !contains(log, "Stack dump:");
}

bool ClangRun::died_in_back_end() const {
  return !succeeded() && (contains(log, "error in backend") || contains(log, ".\tCode generation"));
}

std::string ClangRun::objection() const {
  const auto error = std::ranges::find(messages, "error", &CompilerMessage::severity);
  if (error != messages.end()) {
    return error->text;
  }
  if (const size_t pass = log.rfind("Running pass '"); pass != std::string::npos) {
    const size_t name = log.find('\'', pass) + 1;
    return "crashed in the pass " + quote(log.substr(name, log.find('\'', name) - name));
  }
  const std::string_view words = trim(log);
  return (contains(log, "Stack dump:") ? "crashed" : describe_ending(status)) +
         (words.empty() ? "" : ": " + quote(words.substr(0, words.find('\n'))));
}

ClangRun Clang::run(const Strings& arguments, std::string_view input,
                    const std::string& scratch) const {
  // Naming the functions of a stack dump would make a crash four times as slow.
  Strings variables{"LLVM_DISABLE_SYMBOLIZATION=1", "CCACHE_DISABLE=1"};
  if (scratch.empty()) { // a short run spends a tenth of its time growing its heap page by page
    variables.emplace_back("GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=8388608");
  } else {
    variables = variables + Strings{"TMPDIR=" + scratch, "XDG_CACHE_HOME=" + scratch};
  }
  for (char* const* variable = environ; *variable != nullptr; ++variable) {
    if (scratch.empty() || !std::string_view(*variable).starts_with("TMPDIR=")) {
      variables.emplace_back(*variable);
    }
  }
  const Strings command = Strings{m_path, "-fno-caret-diagnostics"} + arguments;
  const Fd in = memory_file(input);
  const Fd out = memory_file();
  ClangRun run;
  const auto launch = [&] { run_to_end(command, variables, in, out, run); };
  {
    static auto* const slots = new CompilerSlots; // threads outlive main()
    slots->take();
    const ScopeExit give_back([] { slots->give_back(); });
    if (scratch.empty()) {
      launch();
    } else { // the confinement lasts as long as its thread
      std::async(std::launch::async, [&] {
        confine_writes_to(scratch);
        launch();
      }).get();
    }
  }
  run.output = memory_file_content(out.get());
  run.messages = messages_in(run.log);
  if (!run.finished() && (contains(run.log, "out of memory") || contains(run.log, "bad_alloc"))) {
    throw failure("ran out of memory");
  }
  if (run.log.size() > k_longest_log) {
    throw failure("passed its limit on output");
  }
  // clang catches its own faults, so any signal that ends it without a dump came from outside.
  if (WIFSIGNALED(run.status) && !contains(run.log, "Stack dump:")) {
    throw failure(describe_ending(run.status));
  }
  return run;
}

Error Clang::failure(std::string_view words, caps_status status) const {
  return Error(status, "the compiler {} {}", m_path, words);
}

bool is_gpu_object(std::string_view bytes) {
  Elf64_Ehdr header{};
  bytes.copy(reinterpret_cast<char*>(&header), sizeof header);
  return bytes.starts_with(ELFMAG) && header.e_machine == EM_AMDGPU;
}

Strings operator+(Strings words, const Strings& more) {
  append(words, more);
  return words;
}

} // namespace libcaps
