#include "assemblers/assembler.hpp"
#include "support/file.hpp"
#include "support/scope_exit.hpp"
#include "support/scratch.hpp"
#include "support/shared_library.hpp"

#include <cstdlib>
#include <unistd.h>

// ROCm 6 moved the header into a folder.
#if __has_include(<amd_comgr/amd_comgr.h>)
#include <amd_comgr/amd_comgr.h>
#else
#include <amd_comgr.h>
#endif

namespace libcaps {
namespace {

struct ComgrAction {
  // comgr 3 renumbered the actions, and a header has only the numbers of its own version.
  int number_in_2;
  int number_in_3;
  amd_comgr_data_kind_t input_kind;
  const char* input_name; // comgr tells the language by its extension
  amd_comgr_data_kind_t output_kind;

  [[nodiscard]] constexpr amd_comgr_action_kind_t kind(size_t major) const {
    return static_cast<amd_comgr_action_kind_t>(major == 2 ? number_in_2 : number_in_3);
  }
};

constexpr ComgrAction k_assemble{10, 8, AMD_COMGR_DATA_KIND_SOURCE, "libcaps-source.s",
                                 AMD_COMGR_DATA_KIND_RELOCATABLE};
constexpr ComgrAction k_compile{7, 5, AMD_COMGR_DATA_KIND_BC, "libcaps-source.ll",
                                AMD_COMGR_DATA_KIND_SOURCE};
static_assert(k_assemble.kind(AMD_COMGR_INTERFACE_VERSION_MAJOR) ==
              AMD_COMGR_ACTION_ASSEMBLE_SOURCE_TO_RELOCATABLE);
static_assert(k_compile.kind(AMD_COMGR_INTERFACE_VERSION_MAJOR) ==
              AMD_COMGR_ACTION_CODEGEN_BC_TO_ASSEMBLY);

struct ComgrApi {
  SharedLibrary library;
  CAPS_IMPORT(amd_comgr_action_data_get_data);
  CAPS_IMPORT(amd_comgr_action_info_set_isa_name);
  CAPS_IMPORT(amd_comgr_action_info_set_logging);
  CAPS_IMPORT(amd_comgr_action_info_set_option_list);
  CAPS_IMPORT(amd_comgr_create_action_info);
  CAPS_IMPORT(amd_comgr_create_data);
  CAPS_IMPORT(amd_comgr_create_data_set);
  CAPS_IMPORT(amd_comgr_create_disassembly_info);
  CAPS_IMPORT(amd_comgr_data_set_add);
  CAPS_IMPORT(amd_comgr_destroy_action_info);
  CAPS_IMPORT(amd_comgr_destroy_data_set);
  CAPS_IMPORT(amd_comgr_destroy_disassembly_info);
  CAPS_IMPORT(amd_comgr_destroy_metadata);
  CAPS_IMPORT(amd_comgr_disassemble_instruction);
  CAPS_IMPORT(amd_comgr_do_action);
  CAPS_IMPORT(amd_comgr_get_data);
  CAPS_IMPORT(amd_comgr_get_isa_count);
  CAPS_IMPORT(amd_comgr_get_isa_metadata);
  CAPS_IMPORT(amd_comgr_get_isa_name);
  CAPS_IMPORT(amd_comgr_get_metadata_string);
  CAPS_IMPORT(amd_comgr_get_version);
  CAPS_IMPORT(amd_comgr_iterate_map_metadata);
  CAPS_IMPORT(amd_comgr_release_data);
  CAPS_IMPORT(amd_comgr_set_data);
  CAPS_IMPORT(amd_comgr_set_data_name);
};

bool is_success(amd_comgr_status_t status) { return status == AMD_COMGR_STATUS_SUCCESS; }

void check(amd_comgr_status_t status, std::string_view step) {
  if (!is_success(status)) {
    throw Error(CAPS_TOOLCHAIN_FAILED, "could not {} (comgr status {})", step,
                static_cast<int>(status));
  }
}

std::string isa_of(const Mode& mode) {
  return fmt::format("{}--{}", mode.triple(), mode.target.name());
}

// A getter is called once for the size and once for the bytes.
std::string bytes_of(auto getter, auto handle) {
  size_t size = 0;
  std::string bytes(is_success(getter(handle, &size, nullptr)) ? size : 0, '\0');
  return !bytes.empty() && is_success(getter(handle, &size, bytes.data())) ? bytes : "";
}

struct MetadataListing {
  const ComgrApi& api;
  std::string text;

  static amd_comgr_status_t add(amd_comgr_metadata_node_t key, amd_comgr_metadata_node_t value,
                                void* self) {
    auto& listing = *static_cast<MetadataListing*>(self);
    for (const auto& [node, end] : {std::pair(key, ' '), std::pair(value, '\n')}) {
      const std::string bytes = bytes_of(listing.api.amd_comgr_get_metadata_string, node);
      listing.text += fmt::format("{}{}", bytes.substr(0, bytes.find('\0')), end);
    }
    listing.api.amd_comgr_iterate_map_metadata(value, add, self); // "Features" is a nested map
    return AMD_COMGR_STATUS_SUCCESS;
  }
};

class Comgr final : public Assembler {
public:
  explicit Comgr(const std::string& path) : m_api{SharedLibrary(path, CAPS_NO_TOOLCHAIN)} {
    m_api.amd_comgr_get_version(&m_major, &m_minor);
    if (m_major != 2 && m_major != 3) {
      throw Error(CAPS_NO_TOOLCHAIN,
                  "{} is comgr {}.{}, and only the actions of 2.x and 3.x are known", path, m_major,
                  m_minor);
    }
    sweep_scratch_folders(m_temporary_folder);
  }

  // comgr names each target with a triple, which shows the form that it wants.
  Description describe() override {
    size_t count = 0;
    check(m_api.amd_comgr_get_isa_count(&count), "count its targets");
    std::string listing;
    TripleForm form = TripleForm::amdgcn;
    for (size_t index = 0; index < count; ++index) {
      const char* name = nullptr;
      check(m_api.amd_comgr_get_isa_name(index, &name), "name a target");
      const std::string_view isa = name;
      listing += fmt::format("{}\n", isa.substr(std::min(isa.size(), isa.find("gfx"))));
      form = isa.starts_with("amdgpu") ? TripleForm::amdgpu : form;
    }
    return {.kind = "comgr",
            .version = fmt::format("{}.{}", m_major, m_minor),
            .llvm_version = llvm_version_of(m_api.library),
            .targets = processors_listed(listing),
            .triple_form = form};
  }

  ToolResult assemble(const Mode& mode, std::string source) override {
    return run(k_assemble, mode, source);
  }

  std::optional<ToolResult> compile(const Mode& mode, const std::string& ir) override {
    return run(k_compile, mode, ir);
  }

  Strings disassemble(const Mode& mode, const Strings& codes) override {
    if (mode.wave64) {
      throw Error(CAPS_NOT_KNOWN, "comgr disassembles only in a target's default wave size");
    }
    struct Instruction {
      std::string_view code;
      std::string line;
    };
    const auto read = [](uint64_t from, char* to, uint64_t size, void* instruction) -> uint64_t {
      const std::string_view code = static_cast<Instruction*>(instruction)->code;
      return from < code.size() ? code.copy(to, size, from) : 0;
    };
    const auto print = [](const char* line, void* instruction) {
      static_cast<Instruction*>(instruction)->line = trim(line);
    };
    amd_comgr_disassembly_info_t disassembler{};
    check(m_api.amd_comgr_create_disassembly_info(
              isa_of(mode).c_str(), read, print, [](uint64_t, void*) {}, &disassembler),
          "make a disassembler");
    Strings lines;
    for (const std::string& code : codes) {
      Instruction instruction{code, ""};
      uint64_t used = 0;
      const bool decoded =
          is_success(m_api.amd_comgr_disassemble_instruction(disassembler, 0, &instruction, &used));
      lines.push_back(decoded && used == code.size() ? instruction.line : "");
    }
    m_api.amd_comgr_destroy_disassembly_info(disassembler);
    return lines;
  }

  std::string metadata(const Mode& mode) override {
    amd_comgr_metadata_node_t root{};
    check(m_api.amd_comgr_get_isa_metadata(isa_of(mode).c_str(), &root),
          "describe " + mode.target.name());
    MetadataListing listing{m_api, ""};
    m_api.amd_comgr_iterate_map_metadata(root, MetadataListing::add, &listing);
    m_api.amd_comgr_destroy_metadata(root);
    return listing.text;
  }

private:
  ToolResult run(const ComgrAction& action, const Mode& mode, const std::string& source) {
    const ScratchFolder scratch(m_temporary_folder);
    setenv("TMPDIR", scratch.path().c_str(), 1);

    amd_comgr_data_t data{};
    amd_comgr_data_set_t input{};
    amd_comgr_data_set_t output{};
    amd_comgr_action_info_t info{};
    const ScopeExit release([&] {
      m_api.amd_comgr_destroy_action_info(info);
      m_api.amd_comgr_destroy_data_set(output);
      m_api.amd_comgr_destroy_data_set(input);
      m_api.amd_comgr_release_data(data);
    });
    check(m_api.amd_comgr_create_data(action.input_kind, &data), "make a source");
    check(m_api.amd_comgr_set_data(data, source.size(), source.data()), "take the source");
    check(m_api.amd_comgr_set_data_name(data, action.input_name), "name the source");
    check(m_api.amd_comgr_create_data_set(&input), "make a data set");
    check(m_api.amd_comgr_create_data_set(&output), "make a data set");
    check(m_api.amd_comgr_data_set_add(input, data), "add the source");
    check(m_api.amd_comgr_create_action_info(&info), "make an action");
    check(m_api.amd_comgr_action_info_set_isa_name(info, isa_of(mode).c_str()),
          "select " + mode.target.name());
    std::vector<const char*> options = mode.clang_options();
    // comgr 2 has no way to take a feature. The check of a mode's features notices that.
    for (const std::string& feature : mode.extra_features) {
      if (m_major >= 3) {
        options.insert(options.end(),
                       {"-Xclangas", "-target-feature", "-Xclangas", feature.c_str()});
      }
    }
    check(m_api.amd_comgr_action_info_set_option_list(info, options.data(), options.size()),
          "take its options");
    check(m_api.amd_comgr_action_info_set_logging(info, true), "keep a log");

    // Errors that are found after parsing go to the process's stderr, and not to the log.
    const bool emptied = ftruncate(STDERR_FILENO, 0) == 0;
    ToolResult result;
    result.succeeded =
        is_success(m_api.amd_comgr_do_action(action.kind(m_major), info, input, output));
    result.log = content(output, AMD_COMGR_DATA_KIND_LOG) +
                 (emptied ? memory_file_content(STDERR_FILENO) : "");
    result.diagnostics = parse_diagnostics(result.log, action.input_name);
    result.output = content(output, action.output_kind);
    return result;
  }

  [[nodiscard]] std::string content(amd_comgr_data_set_t set, amd_comgr_data_kind_t kind) const {
    amd_comgr_data_t data{};
    if (!is_success(m_api.amd_comgr_action_data_get_data(set, kind, 0, &data))) {
      return "";
    }
    const ScopeExit release([&] { m_api.amd_comgr_release_data(data); });
    return bytes_of(m_api.amd_comgr_get_data, data);
  }

  ComgrApi m_api;
  size_t m_major = 0;
  size_t m_minor = 0;
  std::string m_temporary_folder = temporary_folder();
};

} // namespace

std::unique_ptr<Assembler> load_comgr(const std::string& path) {
  return std::make_unique<Comgr>(path);
}

} // namespace libcaps
