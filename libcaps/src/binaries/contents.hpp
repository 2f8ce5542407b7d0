// What was read from a file.
#pragma once

#include "catalogue/target.hpp"

namespace libcaps {

inline constexpr std::string_view k_spirv = "amdgcnspirv";

struct KernelName {
  std::string symbol;
  std::string demangled; // empty if the symbol is not mangled

  [[nodiscard]] const std::string& for_people() const {
    return demangled.empty() ? symbol : demangled;
  }
};

struct KernelUsage {
  static constexpr int32_t k_not_stated = -1;

  uint32_t name = 0;  // into BinaryFile::kernel_names, since each target repeats the names
  uint32_t vgprs = 0; // those that a wave is given, with its AGPRs
  uint32_t used_vgprs = 0;
  uint32_t agprs = 0;
  uint32_t sgprs = 0;
  uint32_t lds_bytes = 0;
  uint32_t scratch_bytes = 0;
  int32_t vgpr_spills = k_not_stated;
  int32_t sgpr_spills = k_not_stated;
  uint32_t largest_workgroup = 0;
  uint8_t wave = 0;
  bool requires_workgroup = false; // it can be launched at no other size than the largest
  bool cu_mode = false;
  bool dynamic_stack = false;
};

struct CodeObject {
  enum class Form : uint8_t { machine_code, bitcode, spirv };

  Target target;
  Form form = Form::machine_code;
  uint8_t version = 0;                    // 0 if it has none, or its header was not unpacked
  std::optional<uint8_t> generic_version; // if its header was read
  bool kernels_were_read = false;
  std::vector<KernelUsage> kernels;
};

// The builds of one translation unit, of which the runtime loads one.
struct Bundle {
  std::vector<CodeObject> code;
  bool is_compressed = false;
  std::string key; // in a kpack archive: the library's name, "#" and a number
};

// What the dynamic loader reads.
struct Linkage {
  uint32_t machine = 0;
  std::string real_path;
  std::string soname;
  Strings needed;
  std::string rpath;
  std::string runpath;
};

enum class FileFormat : uint8_t {
  code_object,
  bundle,
  executable,
  library,
  object,
  archive,
  kpack,
  aotriton,
  tensile_data,
  other,
};

struct BinaryFile {
  std::string path;
  FileFormat format = FileFormat::other;
  bool is_member = false; // of a wheel or the like, so its path cannot be opened
  std::vector<Bundle> bundles;
  std::vector<KernelName> kernel_names;
  Linkage linkage;
  std::string kpack_name; // set if its code was moved to the archives at `kpack_paths`
  Strings kpack_paths;
  Strings placeholders;       // the further files that an index of Tensile's names
  std::optional<Error> error; // with one, nothing else is known of the file

  bool is_named = false; // by the user, and not found in a folder

  // The processors in the paths of the files that need it; "" stands for a path with none.
  Strings needed_from;
};

std::string_view format_name(FileFormat format);

// Such as "gfx90a:xnack+", whether or not the catalogue has the processor. Throws CAPS_BAD_INPUT.
Target target_of_id(std::string_view id);

// Whether a file of this name belongs in a kernel folder of rocBLAS or hipBLASLt.
bool is_tensile_name(std::string_view name);
bool is_tensile_code(std::string_view name);

// The error, with the file's name before its message.
Error error_in_file(std::string_view path, caps_status status, std::string_view message);

std::string encode(const BinaryFile& file);
BinaryFile decode_binary_file(std::string_view row);

} // namespace libcaps
