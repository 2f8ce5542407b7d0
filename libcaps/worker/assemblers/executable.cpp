// Runs clang or llvm-mc once for each source. Its streams are files in memory, so it needs no
// TMPDIR.
#include "assemblers/assembler.hpp"
#include "assemblers/mnemonic_table.hpp"
#include "support/process.hpp"

#include <future>
#include <sys/wait.h>
#include <unistd.h>

namespace libcaps {
namespace {

constexpr std::string_view k_clang = "clang";
constexpr std::string_view k_llvm_mc = "llvm-mc";

// Whether the first number in the text is missing, or is a version that may know the amdgpu form of
// the triple. This only saves asking those that cannot.
bool may_know_amdgpu_form(std::string_view version) {
  constexpr std::string_view digits = "0123456789";
  version.remove_prefix(std::min(version.find_first_of(digits), version.size()));
  return parse_number(version.substr(0, version.find_first_not_of(digits))).value_or(23) >= 23;
}

// The libLLVM that a program assembles with, loaded into the worker, or null if there is none.
Assembler* own_library(const Toolchain& toolchain, const Description& description) {
  const ToolchainFile* file = toolchain.llvm_library();
  if (file == nullptr || !description.is_self_contained) {
    return nullptr;
  }
  static const auto library = load_llvm_library(file->path); // a worker has only one toolchain
  return library.get();
}

class Executable : public Assembler {
public:
  Executable(const Toolchain& toolchain, const Description& description)
      : m_toolchain(toolchain), m_description(description) {}

  // A wrapper's name need not say which of the two programs it runs, so both are tried. The names
  // of the files only decide what is tried first.
  Description describe() override {
    const bool mc_first = contains(base_name(m_toolchain.path), k_llvm_mc);
    const ToolchainFile* library = m_toolchain.llvm_library();
    const bool amdgpu_first = library != nullptr && may_know_amdgpu_form(base_name(library->path));
    std::string complaint;
    for (const bool is_mc : {mc_first, !mc_first}) {
      Description found;
      for (const bool is_amdgpu : {amdgpu_first, !amdgpu_first}) {
        Description next =
            describe_as(is_mc, is_amdgpu ? TripleForm::amdgpu : TripleForm::amdgcn, complaint);
        if (!next.targets.empty()) {
          found = std::move(next);
          if (is_amdgpu || !may_know_amdgpu_form(found.version)) {
            break;
          }
        }
      }
      if (!found.targets.empty()) {
        return found;
      }
    }
    throw Error(CAPS_TOOLCHAIN_FAILED,
                "is no clang or llvm-mc for AMD GPUs: asked for its targets, it {}", complaint);
  }

  ToolResult assemble(const Mode& mode, std::string source) override {
    return assemble_with(m_description.kind == k_llvm_mc, mode, source);
  }

  std::optional<ToolResult> compile(const Mode& mode, const std::string& ir) override {
    if (m_description.kind == k_llvm_mc) {
      Assembler* library = own_library(m_toolchain, m_description);
      return library != nullptr ? library->compile(mode, ir) : std::nullopt;
    }
    Strings arguments = mode.clang_target_arguments();
    arguments.insert(arguments.end(), {"-fno-crash-diagnostics", "-S", "-x", "ir", "-", "-o", "-"});
    return launch(arguments, ir);
  }

  Strings disassemble(const Mode& mode, const Strings& codes) override {
    if (m_description.kind == k_llvm_mc) {
      return disassemble_with_mc(mode, codes);
    }
    if (Assembler* library = own_library(m_toolchain, m_description)) {
      return library->disassemble(mode, codes);
    }
    throw Error(CAPS_NOT_KNOWN,
                "{} has no disassembler; name the llvm-mc or libamd_comgr beside it",
                m_toolchain.path);
  }

  Strings loaded_libraries() override {
    Strings paths;
    if (m_toolchain.files.size() > 1) {
      // The loader prints "name => path (address)" for each library, and does not run the program.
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
  // The description has no targets if the program is not of this kind or refuses this form of the
  // triple. The first such failure is put into `complaint`.
  Description describe_as(bool is_mc, TripleForm form, std::string& complaint) const {
    // This runs at the same time as the listing, so that it does not lengthen a cold start.
    auto is_self_contained = std::async([&] { return assembles_by_itself(is_mc, form); });
    const std::string triple = any_mode(form).triple();
    const ToolResult listing =
        is_mc ? launch({"-triple=" + triple, "-mcpu=help"})
              : launch({"--target=" + triple, "-nogpulib", "--print-supported-cpus"});
    const std::string printed = listing.output + listing.log;
    Strings targets = processors_listed(printed);
    if (targets.empty()) {
      if (complaint.empty()) {
        complaint = fmt::format("{} and printed {}", listing.succeeded ? "succeeded" : "failed",
                                trim(printed).empty() ? "nothing" : quote(trim(printed)));
      }
      return {};
    }
    const std::string version = version_stated(is_mc ? launch({"--version"}).output : printed);
    return {"",
            std::string(is_mc ? k_llvm_mc : k_clang),
            version,
            version,
            std::move(targets),
            is_self_contained.get(),
            form};
  }

  // Whether the assembler runs in this very program, and not in one that it starts. What a program
  // links does not show that, so the assembler is made to copy the start of its own executable,
  // which holds the headers and the build id, into the object.
  [[nodiscard]] bool assembles_by_itself(bool is_mc, TripleForm form) const {
    if (m_toolchain.files.size() == 1 && read_mnemonic_table(m_toolchain).empty()) {
      return false; // no file that identifies it holds an assembler
    }
    const MappedFile program(m_toolchain.path);
    const std::string_view start = program.bytes().substr(0, 4096);
    const std::string source = fmt::format(".incbin \"/proc/self/exe\", 0, {}\n", start.size());
    return !start.empty() && contains(assemble_with(is_mc, any_mode(form), source).output, start);
  }

  [[nodiscard]] ToolResult assemble_with(bool is_mc, const Mode& mode,
                                         const std::string& source) const {
    Strings arguments = is_mc ? mode.llvm_mc_arguments() : mode.clang_arguments();
    if (is_mc || mode.extra_features.empty()) { // otherwise clang's driver does not run
      arguments.emplace_back(is_mc ? "-filetype=obj" : "-fno-crash-diagnostics");
    }
    arguments.insert(arguments.end(), {"-o", "-"});
    ToolResult result = launch(arguments, source);
    result.diagnostics = parse_diagnostics(result.log, "<stdin>");
    return result;
  }

  // The output does not show where one code ends, so a rare instruction follows each as a divider.
  [[nodiscard]] Strings disassemble_with_mc(const Mode& mode, const Strings& codes) const {
    constexpr std::string_view divider = "s_nop 0x7a5c";
    std::string input;
    for (const std::string& code : codes) {
      input += fmt::format("[0x{}]\n[0x5c 0x7a 0x80 0xbf]\n", to_hex(code, " 0x"));
    }
    Strings arguments = mode.llvm_mc_arguments();
    arguments.emplace_back("-disassemble");
    const ToolResult done = launch(arguments, input);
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

  [[nodiscard]] ToolResult launch(Strings arguments, std::string_view input = "",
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
    const int exit_status = WEXITSTATUS(status);
    ToolResult done{
        exit_status == 0, {}, memory_file_content(out.get()), memory_file_content(log.get())};
    // Both tools exit with 1 for bad input. clang catches its own crashes, and then exits with
    // 128 plus the signal, or with 70.
    if (WIFSIGNALED(status) || exit_status > 1) {
      const std::string_view words = trim(done.log);
      const bool caught = exit_status > 128 && exit_status < 160;
      throw Error(CAPS_TOOLCHAIN_FAILED, "{}{}",
                  describe_ending(caught ? exit_status - 128 : status),
                  words.empty() ? "" : ": " + quote(words.substr(0, words.find('\n'))));
    }
    return done;
  }

  const Toolchain& m_toolchain;
  const Description& m_description;
};

class ProgramLibrary final : public Executable {
public:
  ProgramLibrary(const Toolchain& toolchain, const Description& description, Assembler& library)
      : Executable(toolchain, description), m_library(library),
        m_is_clang(description.kind == k_clang) {}

  ToolResult assemble(const Mode& mode, std::string source) override {
    Mode own = mode;
    if (m_is_clang && std::exchange(own.wave64, false)) { // its driver leaves wave32 on
      own.extra_features = {"+wavefrontsize64"};
    }
    return m_library.assemble(own, std::move(source));
  }

private:
  Assembler& m_library;
  bool m_is_clang;
};

} // namespace

std::unique_ptr<Assembler> load_program_library(const Toolchain& toolchain,
                                                const Description& description) {
  const auto library = attempt([&] { return own_library(toolchain, description); });
  if (library.error() != nullptr || library.value() == nullptr) {
    return nullptr;
  }
  return std::make_unique<ProgramLibrary>(toolchain, description, *library.value());
}

std::unique_ptr<Assembler> load_executable(const Toolchain& toolchain,
                                           const Description& description) {
  return std::make_unique<Executable>(toolchain, description);
}

} // namespace libcaps
