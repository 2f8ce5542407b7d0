#include "toolchain/compiler.hpp"

#include "support/file.hpp"
#include "toolchain/discovery.hpp"

#include <sys/stat.h>

namespace libcaps {
namespace {

// "22" for libLLVM.so.22.1 and libLLVM-22.so. Empty if there is no such library.
std::string llvm_major_of(const Toolchain& toolchain) {
  const ToolchainFile* library = toolchain.llvm_library();
  return library != nullptr ? std::string(first_number(base_name(real_path(library->path)))) : "";
}

// The prefix in whose bin, lib or lib/x86_64-linux-gnu the file is.
std::string prefix_around(const std::string& file) {
  const std::string folder = folder_of(file);
  return folder_of(contains(base_name(folder), "-linux-") ? folder_of(folder) : folder);
}

Strings compiler_candidates(const Toolchain& toolchain, const std::string& major) {
  const std::string real = real_path(toolchain.path);
  Strings folders;
  if (toolchain.backend == Backend::executable) {
    folders = {folder_of(real), folder_of(toolchain.path)};
  }
  for (const std::string& prefix :
       {toolchain.prefix, prefix_around(real), prefix_around(toolchain.path)}) {
    for (const std::string& folder : Strings{"lib/llvm-" + major + "/bin", "lib/llvm/bin",
                                             "llvm/bin", "lib64/rocm/llvm/bin", "bin", "."}) {
      if (!prefix.empty()) {
        folders.push_back(folder == "." ? prefix : fmt::format("{}/{}", prefix, folder));
      }
    }
  }
  Strings paths;
  for (const std::string& folder : folders) {
    for (const std::string& name : Strings{"clang", "clang-" + major, "amdclang"}) {
      paths.push_back(fmt::format("{}/{}", folder, name));
    }
  }
  return paths;
}

// A system's folders hold several releases side by side, so there only a shared libLLVM shows that
// two files belong together.
bool belongs_to(const Toolchain& compiler, const Toolchain& toolchain, const std::string& path) {
  const ToolchainFile* ours = toolchain.llvm_library();
  const ToolchainFile* theirs = compiler.llvm_library();
  if (ours != nullptr && theirs != nullptr) {
    return ours->stamp == theirs->stamp;
  }
  return real_path(folder_of(path)) != "/usr/bin";
}

} // namespace

bool is_own_compiler(const Toolchain& toolchain) {
  return toolchain.backend == Backend::executable &&
         !contains(base_name(toolchain.path), "llvm-mc");
}

Toolchain find_compiler(const Toolchain& toolchain) {
  const std::string major = llvm_major_of(toolchain);
  WatchedPaths watched;
  for (const std::string& path : compiler_candidates(toolchain, major)) {
    if (S_ISREG(watched.watch(path).mode)) {
      const Result<Toolchain> found =
          attempt([&] { return identify_command({path}, {}, watched); });
      if (found.error() == nullptr && belongs_to(found.value(), toolchain, path)) {
        return found.value();
      }
      if (found.error() != nullptr && found.error()->status() == CAPS_TIMEOUT) {
        throw Error(*found.error());
      }
    }
  }
  throw Error(
      CAPS_NO_TOOLCHAIN,
      "this needs a compiler, and no clang belongs to the toolchain {}; install {}, or name "
      "a clang or hipcc with --toolchain or CAPS_TOOLCHAIN",
      toolchain.path, major.empty() ? "ROCm's clang beside it" : "its clang-" + major);
}

Strings rocm_header_flags(const std::string& compiler) {
  Strings prefixes{environment("HIP_PATH"), environment("ROCM_PATH")};
  for (std::string folder = folder_of(real_path(compiler)); folder.size() > 1;
       folder = folder_of(folder)) {
    prefixes.push_back(folder);
  }
  for (const std::string& prefix : prefixes) {
    if (!prefix.empty() && FileStamp::of(prefix + "/include/hip/hip_runtime.h").exists()) {
      return {"--rocm-path=" + absolute_path(prefix)};
    }
  }
  return {};
}

Strings hip_arguments(const Target& target, bool wave64) {
  Strings arguments{"-x",
                    "hip",
                    "--offload-arch=" + target.name(),
                    "--cuda-device-only",
                    "-nogpulib",
                    "-fno-crash-diagnostics"};
  if (wave64) {
    arguments.emplace_back("-mwavefrontsize64");
  }
  return arguments;
}

Strings bare_hip_arguments(const Target& target, bool wave64) {
  Strings arguments = hip_arguments(target, wave64);
  arguments.emplace_back("-nogpuinc");
  if (is_generic(target)) {
    arguments.emplace_back("-mcode-object-version=6");
  }
  return arguments;
}

Strings object_arguments() { return {"-O2", "-S", "-Xclang", "-emit-obj"}; }

bool forwards_next(std::string_view word) {
  return word == "-mllvm" || word == "-Xclang" || word == "-Xpreprocessor" || word == "-Xlinker" ||
         word == "-Xassembler" || (word.starts_with("-Xarch_") && !contains(word, " "));
}

} // namespace libcaps
