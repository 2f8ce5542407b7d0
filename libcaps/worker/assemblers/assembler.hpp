// The one interface of the three back ends. They run only in the worker.
#pragma once

#include "model/answers.hpp"
#include "toolchain/mode.hpp"
#include "toolchain/toolchain.hpp"

#include <memory>

namespace libcaps {

struct Run {
  bool succeeded = false;
  std::vector<Diagnostic> diagnostics;
  std::string object;
  std::string log; // all that it printed, for a failure that no diagnostic explains
};

// Each function throws if the assembler could not answer.
class Assembler {
public:
  virtual ~Assembler() = default;

  // Fills in the kind, the versions and the targets.
  virtual Description describe() = 0;

  virtual Run assemble(const Mode& mode, const std::string& source) = 0;

  // An instruction for each run of bytes; empty where they are not exactly one instruction.
  virtual Strings disassemble(const Mode& mode, const Strings& codes) = 0;

  // Lines of "name value"; only comgr has any.
  virtual std::string metadata(const Target& /*target*/) { return ""; }

  // The libraries that really do its assembling.
  virtual Strings loaded_libraries();
};

std::unique_ptr<Assembler> load_llvm_library(const std::string& path);
std::unique_ptr<Assembler> load_comgr(const std::string& path);

// `kind` is clang or llvm-mc, or empty if only describe() will be called.
std::unique_ptr<Assembler> load_executable(const Toolchain& toolchain, const std::string& kind);

// The names that start the lines of a listing of processors.
Strings processors_listed(std::string_view listing);

// The number after "version ", as in "LLVM version 22.1.8".
std::string version_stated(std::string_view text);

class SharedLibrary;

// Empty if neither the library nor one that it loads shows it.
std::string llvm_version_of(const SharedLibrary& library);

} // namespace libcaps
