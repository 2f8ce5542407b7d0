// clang or llvm-mc, launched once per run. Its streams are files in memory, so it needs no TMPDIR.
#include "assemblers/assembler.hpp"
#include "support/process.hpp"

#include <sys/wait.h>
#include <unistd.h>

namespace libcaps {
namespace {

constexpr std::string_view k_clang = "clang";
constexpr std::string_view k_llvm_mc = "llvm-mc";

struct Launch {
  int exit_status = 0;
  std::string output;
  std::string log;
};

class Executable final : public Assembler {
public:
  Executable(Toolchain toolchain, std::string kind)
      : m_toolchain(std::move(toolchain)), m_kind(std::move(kind)) {}

  // A wrapper's name need not say which of the two it runs, so both are tried.
  Description describe() override {
    const bool mc_first = contains(base_name(m_toolchain.path), k_llvm_mc);
    std::string complaint;
    for (const bool is_mc : {mc_first, !mc_first}) {
      const Launch listing = is_mc ? launch({fmt::format("-triple={}", k_triple), "-mcpu=help"})
                                   : launch({fmt::format("--target={}", k_triple), "-nogpulib",
                                             "--print-supported-cpus"});
      const std::string printed = listing.output + listing.log;
      if (Strings targets = processors_listed(printed); !targets.empty()) {
        const std::string version = version_stated(is_mc ? launch({"--version"}).output : printed);
        if (m_kind.empty()) { // otherwise other threads may be reading it
          m_kind = is_mc ? k_llvm_mc : k_clang;
        }
        return {"", m_kind, version, version, std::move(targets)};
      }
      if (complaint.empty()) {
        complaint = fmt::format("exited with status {} and printed {}", listing.exit_status,
                                trim(printed).empty() ? "nothing" : quote(trim(printed)));
      }
    }
    throw Error(CAPS_TOOLCHAIN_FAILED,
                "is no clang or llvm-mc for AMD GPUs: asked for its targets, it {}", complaint);
  }

  Run assemble(const Mode& mode, const std::string& source) override {
    const bool is_mc = m_kind == k_llvm_mc;
    Strings arguments = is_mc ? mode.llvm_mc_arguments() : mode.clang_arguments();
    arguments.insert(arguments.end(),
                     {is_mc ? "-filetype=obj" : "-fno-crash-diagnostics", "-o", "-"});
    Launch done = launch(arguments, source);
    return {done.exit_status == 0, parse_diagnostics(done.log, "<stdin>"), std::move(done.output),
            std::move(done.log)};
  }

  Strings disassemble(const Mode& mode, const Strings& codes) override {
    if (m_kind == k_llvm_mc) {
      return disassemble_with_mc(mode, codes);
    }
    for (const ToolchainFile& file : m_toolchain.files) {
      if (base_name(file.path).starts_with("libLLVM")) {
        static const auto library = load_llvm_library(file.path);
        return library->disassemble(mode, codes);
      }
    }
    throw Error(CAPS_NOT_KNOWN,
                "{} has no disassembler; name the llvm-mc or libamd_comgr beside it",
                m_toolchain.path);
  }

  Strings loaded_libraries() override {
    Strings paths;
    if (m_toolchain.files.size() > 1) {
      // The loader prints "name => path (address)" for each, and stops.
      const std::string trace = launch({}, "", {"LD_TRACE_LOADED_OBJECTS=1"}).output;
      for (std::string_view line : split_lines(trace)) {
        line = trim(line.substr(0, line.rfind(" (")));
        const size_t arrow = line.find(" => ");
        paths.emplace_back(arrow == std::string_view::npos ? line : line.substr(arrow + 4));
      }
    }
    return paths;
  }

private:
  // The output does not say where one code ends, so a rare instruction follows each.
  [[nodiscard]] Strings disassemble_with_mc(const Mode& mode, const Strings& codes) const {
    constexpr std::string_view divider = "s_nop 0x7a5c";
    std::string input;
    for (const std::string& code : codes) {
      input += fmt::format("[0x{}]\n[0x5c 0x7a 0x80 0xbf]\n", to_hex(code, " 0x"));
    }
    Strings arguments = mode.llvm_mc_arguments();
    arguments.emplace_back("-disassemble");
    const Launch done = launch(arguments, input);
    Strings lines;
    std::vector<std::string_view> decoded;
    for (std::string_view line : split_lines(done.output)) {
      line = trim(line);
      if (line == divider) {
        lines.emplace_back(decoded.size() == 1 ? decoded[0] : "");
        decoded.clear();
      } else if (!line.empty() && line != ".text") {
        decoded.push_back(line);
      }
    }
    if (lines.size() != codes.size()) {
      throw Error(CAPS_TOOLCHAIN_FAILED, "could not disassemble: {}", quote(trim(done.log)));
    }
    return lines;
  }

  [[nodiscard]] Launch launch(Strings arguments, std::string_view input = "",
                              Strings variables = {}) const {
    arguments.insert(arguments.begin(), m_toolchain.path);
    for (char* const* variable = environ; *variable != nullptr; ++variable) {
      variables.emplace_back(*variable);
    }
    const Fd in = memory_file(input);
    const Fd out = memory_file();
    const Fd log = memory_file();
    int status = 0;
    const pid_t pid = spawn(arguments, variables, {in.get(), out.get(), log.get(), -1}, false);
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    Launch done{WEXITSTATUS(status), memory_file_content(out.get()),
                memory_file_content(log.get())};
    // Both tools exit with 1 for bad input. clang catches its own crashes, and then exits with
    // 128 plus the signal, or with 70.
    if (WIFSIGNALED(status) || done.exit_status > 1) {
      const std::string_view words = trim(done.log);
      const bool caught = done.exit_status > 128 && done.exit_status < 160;
      throw Error(CAPS_TOOLCHAIN_FAILED, "{}{}",
                  describe_ending(caught ? done.exit_status - 128 : status),
                  words.empty() ? "" : ": " + quote(words.substr(0, words.find('\n'))));
    }
    return done;
  }

  Toolchain m_toolchain;
  std::string m_kind;
};

} // namespace

std::unique_ptr<Assembler> load_executable(const Toolchain& toolchain, const std::string& kind) {
  return std::make_unique<Executable>(toolchain, kind);
}

} // namespace libcaps
