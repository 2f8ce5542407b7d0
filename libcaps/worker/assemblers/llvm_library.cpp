// libLLVM's C API has no assembler call, so the source goes in as a module's inline assembly.
#include "assemblers/assembler.hpp"
#include "support/file.hpp"
#include "support/scope_exit.hpp"
#include "support/shared_library.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace libcaps {
namespace {

constexpr int k_object_file = 1;
constexpr int k_severity_error = 0;
constexpr int k_severity_warning = 1;

// From llvm-c/Core.h, TargetMachine.h and Disassembler.h, with every handle as void*.
struct LlvmApi {
  SharedLibrary library;
  int (*target_from_triple)(const char*, void**, char**) = library["LLVMGetTargetFromTriple"];
  void* (*create_machine)(void*, const char*, const char*, const char*, int, int,
                          int) = library["LLVMCreateTargetMachine"];
  void (*dispose_machine)(void*) = library["LLVMDisposeTargetMachine"];
  void* (*create_context)() = library["LLVMContextCreate"];
  void (*dispose_context)(void*) = library["LLVMContextDispose"];
  void (*set_handler)(void*, void (*)(void*, void*),
                      void*) = library["LLVMContextSetDiagnosticHandler"];
  char* (*description_of)(void*) = library["LLVMGetDiagInfoDescription"];
  int (*severity_of)(void*) = library["LLVMGetDiagInfoSeverity"];
  void (*dispose_message)(char*) = library["LLVMDisposeMessage"];
  void* (*create_module)(const char*, void*) = library["LLVMModuleCreateWithNameInContext"];
  void (*set_triple)(void*, const char*) = library["LLVMSetTarget"];
  void (*set_assembly)(void*, const char*, size_t) = library["LLVMSetModuleInlineAsm2"];
  int (*emit)(void*, void*, int, char**, void**) = library["LLVMTargetMachineEmitToMemoryBuffer"];
  const char* (*buffer_start)(void*) = library["LLVMGetBufferStart"];
  size_t (*buffer_size)(void*) = library["LLVMGetBufferSize"];
  void (*dispose_buffer)(void*) = library["LLVMDisposeMemoryBuffer"];
  void* (*create_disassembler)(const char*, const char*, const char*, void*, int, void*,
                               void*) = library["LLVMCreateDisasmCPUFeatures"];
  size_t (*disassemble)(void*, const char*, uint64_t, uint64_t, char*,
                        size_t) = library["LLVMDisasmInstruction"];
  void (*dispose_disassembler)(void*) = library["LLVMDisasmDispose"];
};

// Writes what the handler hears in the form that llvm-mc prints.
struct DiagnosticLog {
  const LlvmApi& api;
  std::string text;
  bool has_error = false;

  static void hear(void* diagnostic, void* self) {
    auto& log = *static_cast<DiagnosticLog*>(self);
    const int severity = log.api.severity_of(diagnostic);
    char* description = log.api.description_of(diagnostic);
    const std::string_view words = description;
    const size_t end = words.substr(0, words.find('\n')).find(": ");
    const bool has_place = end != std::string_view::npos && end > 0 && is_digit(words[end - 1]);
    const char* label = severity == k_severity_warning ? "warning" : "note";
    log.text += fmt::format("{}: {}: {}\n", has_place ? words.substr(0, end) : "<unknown>:0",
                            severity == k_severity_error ? "error" : label,
                            words.substr(has_place ? end + 2 : 0));
    log.has_error = log.has_error || severity == k_severity_error;
    log.api.dispose_message(description);
  }
};

class LlvmLibrary final : public Assembler {
public:
  explicit LlvmLibrary(const std::string& path) : m_api{SharedLibrary(path, CAPS_NO_TOOLCHAIN)} {
    for (const char* part :
         {"TargetInfo", "Target", "TargetMC", "AsmParser", "AsmPrinter", "Disassembler"}) {
      void (*const initialise)() =
          m_api.library[fmt::format("LLVMInitializeAMDGPU{}", part).c_str()];
      initialise();
    }
    char* error = nullptr;
    if (m_api.target_from_triple(k_triple, &m_target, &error) != 0) {
      throw Error(CAPS_NO_TOOLCHAIN, "{} has no AMDGPU back end: {}", path, error);
    }
  }

  Description describe() override {
    if (m_processors.empty()) {
      m_processors = processors_listed(print_processors());
    }
    const std::string version = llvm_version_of(m_api.library);
    return {"", "libLLVM", version, version, m_processors};
  }

  Run assemble(const Mode& mode, const std::string& source) override {
    void* machine = create_machine(mode.target.processor, mode.features());
    void* context = m_api.create_context();
    const ScopeExit dispose([&] {
      m_api.dispose_context(context); // and its module
      m_api.dispose_machine(machine);
    });
    DiagnosticLog log{m_api, ""};
    m_api.set_handler(context, DiagnosticLog::hear, &log);
    void* module = m_api.create_module("source", context);
    m_api.set_triple(module, k_triple);
    m_api.set_assembly(module, source.data(), source.size());

    char* error = nullptr;
    void* buffer = nullptr;
    if (m_api.emit(machine, module, k_object_file, &error, &buffer) != 0) {
      throw Error(CAPS_TOOLCHAIN_FAILED, "could not emit an object: {}", error);
    }
    // The call reports success, and gives an object, even after errors.
    Run run{!log.has_error, parse_diagnostics(log.text, "<inline asm>"),
            std::string(m_api.buffer_start(buffer), m_api.buffer_size(buffer)),
            std::move(log.text)};
    m_api.dispose_buffer(buffer);
    return run;
  }

  Strings disassemble(const Mode& mode, const Strings& codes) override {
    void* disassembler =
        m_api.create_disassembler(k_triple, mode.target.processor.c_str(), mode.features().c_str(),
                                  nullptr, 0, nullptr, nullptr);
    if (disassembler == nullptr) {
      throw Error(CAPS_TOOLCHAIN_FAILED, "has no disassembler for {}", mode.target.processor);
    }
    Strings lines;
    std::array<char, 1024> text{};
    for (const std::string& code : codes) {
      const size_t used =
          m_api.disassemble(disassembler, code.data(), code.size(), 0, text.data(), text.size());
      lines.emplace_back(used == code.size() ? trim(text.data()) : "");
    }
    m_api.dispose_disassembler(disassembler);
    return lines;
  }

private:
  [[nodiscard]] void* create_machine(const std::string& processor,
                                     const std::string& features) const {
    return m_api.create_machine(m_target, k_triple, processor.c_str(), features.c_str(), 0, 0, 0);
  }

  // The C API has no list of processors, but this feature prints one on stderr, once per process.
  [[nodiscard]] std::string print_processors() const {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) {
      throw Error(CAPS_SYSTEM_ERROR, "cannot make a pipe: {}", errno_text(errno));
    }
    const Fd reader(ends[0]);
    const Fd writer(ends[1]);
    dup2(writer.get(), STDERR_FILENO);
    m_api.dispose_machine(create_machine("", "+cpuhelp"));
    dup2(STDOUT_FILENO, STDERR_FILENO);
    std::string listing;
    read_all(reader.get(), listing, k_largest_input);
    return listing;
  }

  LlvmApi m_api;
  void* m_target = nullptr;
  Strings m_processors;
};

} // namespace

std::unique_ptr<Assembler> load_llvm_library(const std::string& path) {
  return std::make_unique<LlvmLibrary>(path);
}

} // namespace libcaps
