#include "assemblers/assembler.hpp"
#include "support/file.hpp"
#include "support/scope_exit.hpp"
#include "support/scratch.hpp"
#include "support/shared_library.hpp"

#include <cstdlib>
#include <unistd.h>

namespace libcaps {
namespace {

constexpr int k_data_source = 1;
constexpr int k_data_log = 5;
constexpr int k_data_relocatable = 7;
constexpr const char* k_source_name = "libcaps-source.s"; // comgr 2.6 and older need the ".s"

struct Handle {
  uint64_t value = 0;
};

// From amd_comgr.h. A status of 0 is success.
struct ComgrApi {
  SharedLibrary library;
  void (*version)(size_t*, size_t*) = library["amd_comgr_get_version"];
  int (*isa_count)(size_t*) = library["amd_comgr_get_isa_count"];
  int (*isa_name)(size_t, const char**) = library["amd_comgr_get_isa_name"];
  int (*create_data)(int, Handle*) = library["amd_comgr_create_data"];
  int (*set_data)(Handle, size_t, const char*) = library["amd_comgr_set_data"];
  int (*set_data_name)(Handle, const char*) = library["amd_comgr_set_data_name"];
  int (*get_data)(Handle, size_t*, char*) = library["amd_comgr_get_data"];
  int (*release_data)(Handle) = library["amd_comgr_release_data"];
  int (*create_set)(Handle*) = library["amd_comgr_create_data_set"];
  int (*add_to_set)(Handle, Handle) = library["amd_comgr_data_set_add"];
  int (*data_in_set)(Handle, int, size_t, Handle*) = library["amd_comgr_action_data_get_data"];
  int (*destroy_set)(Handle) = library["amd_comgr_destroy_data_set"];
  int (*create_action)(Handle*) = library["amd_comgr_create_action_info"];
  int (*set_isa)(Handle, const char*) = library["amd_comgr_action_info_set_isa_name"];
  int (*set_options)(Handle, const char**,
                     size_t) = library["amd_comgr_action_info_set_option_list"];
  int (*set_logging)(Handle, bool) = library["amd_comgr_action_info_set_logging"];
  int (*destroy_action)(Handle) = library["amd_comgr_destroy_action_info"];
  int (*do_action)(int, Handle, Handle, Handle) = library["amd_comgr_do_action"];
  int (*isa_metadata)(const char*, Handle*) = library["amd_comgr_get_isa_metadata"];
  int (*iterate_map)(Handle, int (*)(Handle, Handle, void*),
                     void*) = library["amd_comgr_iterate_map_metadata"];
  int (*metadata_string)(Handle, size_t*, char*) = library["amd_comgr_get_metadata_string"];
  int (*destroy_metadata)(Handle) = library["amd_comgr_destroy_metadata"];
  int (*create_disassembler)(const char*, uint64_t (*)(uint64_t, char*, uint64_t, void*),
                             void (*)(const char*, void*), void (*)(uint64_t, void*),
                             Handle*) = library["amd_comgr_create_disassembly_info"];
  int (*disassemble)(Handle, uint64_t, void*,
                     uint64_t*) = library["amd_comgr_disassemble_instruction"];
  int (*destroy_disassembler)(Handle) = library["amd_comgr_destroy_disassembly_info"];
};

void check(int status, std::string_view step) {
  if (status != 0) {
    throw Error(CAPS_TOOLCHAIN_FAILED, "could not {} (comgr status {})", step, status);
  }
}

std::string isa_of(const Target& target) { return fmt::format("{}--{}", k_triple, target.name()); }

// Each getter is called once for the size and once for the bytes.
std::string bytes_of(int (*getter)(Handle, size_t*, char*), Handle handle) {
  size_t size = 0;
  std::string bytes(getter(handle, &size, nullptr) == 0 ? size : 0, '\0');
  return !bytes.empty() && getter(handle, &size, bytes.data()) == 0 ? bytes : "";
}

struct MetadataListing {
  const ComgrApi& api;
  std::string text;

  static int add(Handle key, Handle value, void* self) {
    auto& listing = *static_cast<MetadataListing*>(self);
    for (const auto& [node, end] : {std::pair(key, ' '), std::pair(value, '\n')}) {
      const std::string bytes = bytes_of(listing.api.metadata_string, node);
      listing.text += fmt::format("{}{}", bytes.substr(0, bytes.find('\0')), end);
    }
    listing.api.iterate_map(value, add, self); // "Features" is a map of its own
    return 0;
  }
};

class Comgr final : public Assembler {
public:
  explicit Comgr(const std::string& path) : m_api{SharedLibrary(path, CAPS_NO_TOOLCHAIN)} {
    m_api.version(&m_major, &m_minor);
    if (m_major != 2 && m_major != 3) {
      throw Error(CAPS_NO_TOOLCHAIN,
                  "{} is comgr {}.{}, and only the actions of 2.x and 3.x are known", path, m_major,
                  m_minor);
    }
    sweep_scratch_folders(m_temporary_folder);
  }

  Description describe() override {
    size_t count = 0;
    check(m_api.isa_count(&count), "count its targets");
    std::string listing;
    for (size_t index = 0; index < count; ++index) {
      const char* name = nullptr;
      check(m_api.isa_name(index, &name), "name a target");
      const std::string_view isa = name;
      listing += fmt::format("{}\n", isa.substr(std::min(isa.size(), isa.find("gfx"))));
    }
    return {"", "comgr", fmt::format("{}.{}", m_major, m_minor), llvm_version_of(m_api.library),
            processors_listed(listing)};
  }

  Run assemble(const Mode& mode, const std::string& source) override {
    const ScratchFolder scratch(m_temporary_folder);
    setenv("TMPDIR", scratch.path().c_str(), 1);

    Handle data;
    Handle input;
    Handle output;
    Handle action;
    const ScopeExit release([&] {
      m_api.destroy_action(action);
      m_api.destroy_set(output);
      m_api.destroy_set(input);
      m_api.release_data(data);
    });
    check(m_api.create_data(k_data_source, &data), "make a source");
    check(m_api.set_data(data, source.size(), source.data()), "take the source");
    check(m_api.set_data_name(data, k_source_name), "name the source");
    check(m_api.create_set(&input) | m_api.create_set(&output), "make a data set");
    check(m_api.add_to_set(input, data), "add the source");
    check(m_api.create_action(&action), "make an action");
    check(m_api.set_isa(action, isa_of(mode.target).c_str()), "select " + mode.target.name());
    std::vector<const char*> options = mode.clang_options();
    check(m_api.set_options(action, options.data(), options.size()), "take its options");
    check(m_api.set_logging(action, true), "keep a log");

    // Errors found after parsing go to the process's stderr, not to the log.
    const bool emptied = ftruncate(STDERR_FILENO, 0) == 0;
    const int assemble_action = m_major == 2 ? 10 : 8;
    Run run;
    run.succeeded = m_api.do_action(assemble_action, action, input, output) == 0;
    run.log = content(output, k_data_log) + (emptied ? memory_file_content(STDERR_FILENO) : "");
    run.diagnostics = parse_diagnostics(run.log, k_source_name);
    run.object = content(output, k_data_relocatable);
    return run;
  }

  Strings disassemble(const Mode& mode, const Strings& codes) override {
    if (mode.wave64) {
      throw Error(CAPS_NOT_KNOWN, "comgr disassembles only in a target's default wave size");
    }
    struct Exchange {
      std::string_view code;
      std::string line;
    };
    const auto read = [](uint64_t from, char* to, uint64_t size, void* exchange) -> uint64_t {
      const std::string_view code = static_cast<Exchange*>(exchange)->code;
      return from < code.size() ? code.copy(to, size, from) : 0;
    };
    const auto print = [](const char* line, void* exchange) {
      static_cast<Exchange*>(exchange)->line = trim(line);
    };
    Handle disassembler;
    check(m_api.create_disassembler(
              isa_of(mode.target).c_str(), read, print, [](uint64_t, void*) {}, &disassembler),
          "make a disassembler");
    Strings lines;
    for (const std::string& code : codes) {
      Exchange exchange{code, ""};
      uint64_t used = 0;
      const bool decoded = m_api.disassemble(disassembler, 0, &exchange, &used) == 0;
      lines.push_back(decoded && used == code.size() ? exchange.line : "");
    }
    m_api.destroy_disassembler(disassembler);
    return lines;
  }

  std::string metadata(const Target& target) override {
    Handle root;
    check(m_api.isa_metadata(isa_of(target).c_str(), &root), "describe " + target.name());
    MetadataListing listing{m_api, ""};
    m_api.iterate_map(root, MetadataListing::add, &listing);
    m_api.destroy_metadata(root);
    return listing.text;
  }

private:
  [[nodiscard]] std::string content(Handle set, int kind) const {
    Handle data;
    if (m_api.data_in_set(set, kind, 0, &data) != 0) {
      return "";
    }
    const ScopeExit release([&] { m_api.release_data(data); });
    return bytes_of(m_api.get_data, data);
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
