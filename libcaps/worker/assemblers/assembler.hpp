// The interface that the three back ends share. They run only in the worker.
#pragma once

#include "model/answers.hpp"
#include "toolchain/mode.hpp"
#include "toolchain/toolchain.hpp"

#include <memory>

namespace libcaps {

class SharedLibrary;

// The result of one run of the assembler or the code generator.
struct ToolResult {
  bool succeeded = false;
  std::vector<Diagnostic> diagnostics;
  std::string output; // the object file, or the code generator's assembly text
  std::string log;    // all that it printed

  // Ends a message about a failure that no diagnostic explains.
  [[nodiscard]] std::string quoted_log() const;
};

// Each function throws if the toolchain could not answer.
class Assembler {
public:
  virtual ~Assembler() = default;

  // Fills in everything but the id.
  virtual Description describe() = 0;

  virtual ToolResult assemble(const Mode& mode, std::string source) = 0;

  // Compiles LLVM IR to commented assembly. Gives nothing if the toolchain has no code generator.
  virtual std::optional<ToolResult> compile(const Mode& mode, const std::string& ir) = 0;

  // Gives the instruction for each code, or an empty text if it is not exactly one instruction.
  virtual Strings disassemble(const Mode& mode, const Strings& codes) = 0;

  // Gives lines of "name value" about a target. Only comgr has any.
  virtual std::string metadata(const Mode& /*mode*/) { return ""; }

  // The libraries that are loaded in the process that assembles.
  virtual Strings loaded_libraries();
};

// With `is_shared`, a comgr in this process uses the library too, so its options are left alone.
std::unique_ptr<Assembler> load_llvm_library(const std::string& path, bool is_shared = false);
std::unique_ptr<Assembler> load_comgr(const std::string& path);

// Both arguments must outlive the result. The description may be empty if only describe() and
// loaded_libraries() will be called.
std::unique_ptr<Assembler> load_executable(const Toolchain& toolchain,
                                           const Description& description);

// Assembles in the libLLVM that such a program assembles with, set as the program would set it.
// Null if there is no such library, or if it cannot be loaded here.
std::unique_ptr<Assembler> load_program_library(const Toolchain& toolchain,
                                                const Description& description);

// Any target will do where a toolchain is only asked about itself. Every LLVM knows this one.
Mode any_mode(TripleForm form);

// The processors that start the lines of a listing.
Strings processors_listed(std::string_view listing);

// The number after "version ", as in "LLVM version 22.1.8".
std::string version_stated(std::string_view text);

// Empty if neither the library nor one that it loads exports its version.
std::string llvm_version_of(const SharedLibrary& library);

} // namespace libcaps
