// libLLVM's C API has no call that assembles, so a source goes in as a module's inline assembly.
#include "assemblers/assembler.hpp"
#include "support/file.hpp"
#include "support/scope_exit.hpp"
#include "support/shared_library.hpp"

#include <fcntl.h>
#include <llvm-c/Core.h>
#include <llvm-c/Disassembler.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Support.h>
#include <llvm-c/TargetMachine.h>
#include <mutex>
#include <shared_mutex>
#include <unistd.h>

namespace libcaps {
namespace {

struct LlvmApi {
  SharedLibrary library;
  CAPS_IMPORT(LLVMContextCreate);
  CAPS_IMPORT(LLVMContextDispose);
  CAPS_IMPORT(LLVMContextSetDiagnosticHandler);
  CAPS_IMPORT(LLVMCreateDisasmCPUFeatures);
  CAPS_IMPORT(LLVMCreateMemoryBufferWithMemoryRange);
  CAPS_IMPORT(LLVMCreateTargetMachine);
  CAPS_IMPORT(LLVMDisasmDispose);
  CAPS_IMPORT(LLVMDisasmInstruction);
  CAPS_IMPORT(LLVMDisposeMemoryBuffer);
  CAPS_IMPORT(LLVMDisposeMessage);
  CAPS_IMPORT(LLVMDisposeTargetMachine);
  CAPS_IMPORT(LLVMGetBufferSize);
  CAPS_IMPORT(LLVMGetBufferStart);
  CAPS_IMPORT(LLVMGetDiagInfoDescription);
  CAPS_IMPORT(LLVMGetDiagInfoSeverity);
  CAPS_IMPORT(LLVMGetTargetFromTriple);
  CAPS_IMPORT(LLVMModuleCreateWithNameInContext);
  CAPS_IMPORT(LLVMParseCommandLineOptions);
  CAPS_IMPORT(LLVMSetModuleInlineAsm2);
  CAPS_IMPORT(LLVMSetTarget);
  CAPS_IMPORT(LLVMSetTargetMachineAsmVerbosity);
  CAPS_IMPORT(LLVMTargetMachineEmitToMemoryBuffer);

  // Copies a message that LLVM allocated, and frees it.
  std::string take(char* message) const {
    const ScopeExit dispose([&] { LLVMDisposeMessage(message); });
    return message;
  }
};

// Collects diagnostics in the form in which llvm-mc prints them.
struct DiagnosticLog {
  const LlvmApi& api;
  std::string text;
  bool has_error = false;

  static void handle(LLVMDiagnosticInfoRef diagnostic, void* self) {
    auto& log = *static_cast<DiagnosticLog*>(self);
    const LLVMDiagnosticSeverity severity = log.api.LLVMGetDiagInfoSeverity(diagnostic);
    const std::string words = log.api.take(log.api.LLVMGetDiagInfoDescription(diagnostic));
    const size_t end = words.find(": ");
    const bool has_place = end < words.find('\n') && end > 0 && is_digit(words[end - 1]);
    const char* label = severity == LLVMDSWarning ? "warning" : "note";
    log.text += fmt::format("{}: {}: {}\n", has_place ? words.substr(0, end) : "<unknown>:0",
                            severity == LLVMDSError ? "error" : label,
                            words.substr(has_place ? end + 2 : 0));
    log.has_error = log.has_error || severity == LLVMDSError;
  }
};

// To emit a module, LLVM first sets up all the passes of its code generator, which takes three
// times as long as assembling a line does. Inline assembly needs none of them, and an option leaves
// them out. That option holds for the whole process, so the two kinds of run take turns.
class PassSwitch {
public:
  // Naming a pass that does not exist would be fatal.
  PassSwitch(const LlvmApi& api, bool may_set_options)
      : m_api(api),
        m_works(may_set_options && api.library.find("_ZN4llvm15FuncletLayoutIDE") != nullptr) {}

  // The choice holds for as long as the lock does.
  std::shared_lock<std::shared_mutex> choose(bool needs_passes) {
    std::shared_lock running(m_mutex);
    while (m_works && m_has_passes != needs_passes) {
      running.unlock();
      set(needs_passes);
      running.lock();
    }
    return running;
  }

private:
  void set(bool has_passes) {
    const std::lock_guard alone(m_mutex);
    const std::array arguments{"caps-worker",
                               has_passes ? "-start-after=" : "-start-after=funclet-layout"};
    m_api.LLVMParseCommandLineOptions(arguments.size(), arguments.data(), "");
    m_has_passes = has_passes;
  }

  const LlvmApi& m_api;
  bool m_works;
  std::shared_mutex m_mutex;
  bool m_has_passes = true;
};

class LlvmLibrary final : public Assembler {
public:
  LlvmLibrary(const std::string& path, bool is_shared)
      : m_api{SharedLibrary(path, CAPS_NO_TOOLCHAIN)}, m_passes(m_api, !is_shared) {
    // The headers declare these only if their own LLVM was built with the AMDGPU back end.
    for (const char* part :
         {"TargetInfo", "Target", "TargetMC", "AsmParser", "AsmPrinter", "Disassembler"}) {
      void (*const initialise)() =
          m_api.library[fmt::format("LLVMInitializeAMDGPU{}", part).c_str()];
      initialise();
    }
    std::string complaint;
    for (const TripleForm form : {TripleForm::amdgpu, TripleForm::amdgcn}) {
      char* error = nullptr;
      if (m_api.LLVMGetTargetFromTriple(any_mode(form).triple().c_str(), &m_target, &error) == 0) {
        m_triple_form = form;
        return;
      }
      complaint = m_api.take(error);
    }
    throw Error(CAPS_NO_TOOLCHAIN, "{} has no AMDGPU back end: {}", path, complaint);
  }

  Description describe() override {
    if (m_processors.empty()) {
      m_processors = processors_listed(print_processors());
    }
    const std::string version = llvm_version_of(m_api.library);
    return {"", "libLLVM", version, version, m_processors, true, m_triple_form};
  }

  ToolResult assemble(const Mode& mode, std::string source) override {
    // A thread keeps its last machine, since a new one takes as long as assembling a line does. One
    // with extra features is always new, so that it complains of those that it does not know.
    thread_local Machine machine;
    thread_local std::string machine_key;
    std::string key = mode.target.processor + " " + mode.features();
    if (key != machine_key || !mode.extra_features.empty()) {
      machine.reset();
      machine = create_machine(mode, mode.features());
      machine_key = std::move(key);
    }
    return emit(machine, LLVMObjectFile, [&](LLVMContextRef context) {
      LLVMModuleRef module = m_api.LLVMModuleCreateWithNameInContext("source", context);
      m_api.LLVMSetTarget(module, mode.triple().c_str());
      m_api.LLVMSetModuleInlineAsm2(module, source.data(), source.size());
      std::string().swap(source); // LLVM has a copy, and will make two more
      return module;
    });
  }

  std::optional<ToolResult> compile(const Mode& mode, const std::string& ir) override {
    return emit(create_machine(mode, mode.features()), LLVMAssemblyFile,
                [&](LLVMContextRef context) { return parse(context, ir); });
  }

  Strings disassemble(const Mode& mode, const Strings& codes) override {
    LLVMDisasmContextRef disassembler =
        m_api.LLVMCreateDisasmCPUFeatures(mode.triple().c_str(), mode.target.processor.c_str(),
                                          mode.features().c_str(), nullptr, 0, nullptr, nullptr);
    if (disassembler == nullptr) {
      throw Error(CAPS_TOOLCHAIN_FAILED, "has no disassembler for {}", mode.target.processor);
    }
    Strings lines;
    std::array<char, 1024> text{};
    for (std::string code : codes) {
      const size_t used =
          m_api.LLVMDisasmInstruction(disassembler, reinterpret_cast<uint8_t*>(code.data()),
                                      code.size(), 0, text.data(), text.size());
      lines.emplace_back(used == code.size() ? trim(text.data()) : "");
    }
    m_api.LLVMDisasmDispose(disassembler);
    return lines;
  }

private:
  using Machine = std::shared_ptr<LLVMOpaqueTargetMachine>;

  [[nodiscard]] Machine create_machine(const Mode& mode, const std::string& features) const {
    return {m_api.LLVMCreateTargetMachine(
                m_target, mode.triple().c_str(), mode.target.processor.c_str(), features.c_str(),
                LLVMCodeGenLevelNone, LLVMRelocDefault, LLVMCodeModelDefault),
            m_api.LLVMDisposeTargetMachine};
  }

  // LLVM 22 deprecated the parser that consumes its buffer, and added one that does not.
  LLVMModuleRef parse(LLVMContextRef context, const std::string& ir) const {
    const bool has_new_parser = m_api.library.find("LLVMParseIRInContext2") != nullptr;
    const decltype(&LLVMParseIRInContext) parse_ir =
        m_api.library[has_new_parser ? "LLVMParseIRInContext2" : "LLVMParseIRInContext"];
    LLVMMemoryBufferRef buffer =
        m_api.LLVMCreateMemoryBufferWithMemoryRange(ir.c_str(), ir.size(), "source", 1);
    LLVMModuleRef module = nullptr;
    char* error = nullptr;
    const bool failed = parse_ir(context, buffer, &module, &error) != 0;
    if (has_new_parser) {
      m_api.LLVMDisposeMemoryBuffer(buffer);
    }
    if (failed) {
      throw Error(CAPS_TOOLCHAIN_FAILED, "could not read LLVM IR: {}", quote(m_api.take(error)));
    }
    return module;
  }

  ToolResult emit(const Machine& machine, LLVMCodeGenFileType type, const auto& make_module) {
    const auto passes = m_passes.choose(type == LLVMAssemblyFile);
    DiagnosticLog log{m_api, ""};
    LLVMContextRef context = m_api.LLVMContextCreate();
    const ScopeExit dispose([&] { m_api.LLVMContextDispose(context); }); // it owns the module
    m_api.LLVMContextSetDiagnosticHandler(context, DiagnosticLog::handle, &log);
    m_api.LLVMSetTargetMachineAsmVerbosity(machine.get(), type == LLVMAssemblyFile ? 1 : 0);

    char* error = nullptr;
    LLVMMemoryBufferRef buffer = nullptr;
    if (m_api.LLVMTargetMachineEmitToMemoryBuffer(machine.get(), make_module(context), type, &error,
                                                  &buffer) != 0) {
      throw Error(CAPS_TOOLCHAIN_FAILED, "could not emit code: {}", m_api.take(error));
    }
    // The call reports success, and gives output, even after errors.
    ToolResult result{
        !log.has_error, parse_diagnostics(log.text, "<inline asm>"),
        std::string(m_api.LLVMGetBufferStart(buffer), m_api.LLVMGetBufferSize(buffer)),
        std::move(log.text)};
    m_api.LLVMDisposeMemoryBuffer(buffer);
    return result;
  }

  // The C API cannot list processors, but the feature cpuhelp prints them on stderr, once in each
  // process.
  [[nodiscard]] std::string print_processors() const {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) {
      throw Error(CAPS_SYSTEM_ERROR, "cannot make a pipe: {}", errno_text(errno));
    }
    const Fd reader(ends[0]);
    const Fd writer(ends[1]);
    dup2(writer.get(), STDERR_FILENO);
    (void)create_machine(any_mode(m_triple_form), "+cpuhelp");
    dup2(STDOUT_FILENO, STDERR_FILENO);
    std::string listing;
    read_all(reader.get(), listing, k_largest_input);
    return listing;
  }

  LlvmApi m_api;
  PassSwitch m_passes;
  LLVMTargetRef m_target = nullptr;
  TripleForm m_triple_form = TripleForm::amdgcn;
  Strings m_processors;
};

} // namespace

std::unique_ptr<Assembler> load_llvm_library(const std::string& path, bool is_shared) {
  return std::make_unique<LlvmLibrary>(path, is_shared);
}

} // namespace libcaps
