#include "binaries/contents.hpp"

#include "support/fields.hpp"

#include <algorithm>

namespace libcaps {
namespace {

void write_code_object(FieldWriter& row, const CodeObject& code) {
  row.text(code.target.name()).number(static_cast<uint64_t>(code.form)).number(code.version);
  row.number(code.generic_version ? *code.generic_version + 1U : 0);
  row.number(code.kernels_were_read ? 1 : 0);
  // Both ends are of one build, so the kernels, of which there may be a million, go as they are.
  row.text({reinterpret_cast<const char*>(code.kernels.data()),
            code.kernels.size() * sizeof(KernelUsage)});
}

CodeObject read_code_object_fields(FieldReader& row) {
  CodeObject code{target_of_id(row.text()), static_cast<CodeObject::Form>(row.number()),
                  static_cast<uint8_t>(row.number())};
  if (const uint64_t stated = row.number(); stated != 0) {
    code.generic_version = static_cast<uint8_t>(stated - 1);
  }
  code.kernels_were_read = row.number() != 0;
  const std::string_view kernels = row.text();
  code.kernels.resize(kernels.size() / sizeof(KernelUsage));
  kernels.copy(reinterpret_cast<char*>(code.kernels.data()),
               code.kernels.size() * sizeof(KernelUsage));
  return code;
}

} // namespace

std::string_view format_name(FileFormat format) {
  constexpr std::array names{"code object", "bundle", "executable", "library",      "object",
                             "archive",     "kpack",  "aotriton",   "tensile data", "other"};
  return names.at(static_cast<size_t>(format));
}

Target target_of_id(std::string_view id) {
  constexpr size_t longest = 64;
  Target target{std::string(id.substr(0, id.find(':')))};
  bool is_valid = id.size() <= longest && (target.processor == k_spirv || id.starts_with("gfx")) &&
                  std::ranges::all_of(target.processor,
                                      [](char c) { return is_word_character(c) || c == '-'; });
  for (const std::string_view feature : split(id.substr(target.processor.size()), ":")) {
    const std::string_view name = feature.substr(0, feature.size() - 1);
    is_valid &=
        (name == "xnack" || name == "sramecc") && contains("+-", feature.substr(name.size()));
    (name == "xnack" ? target.xnack : target.sramecc) = feature.ends_with('+');
  }
  if (!is_valid) {
    throw Error(CAPS_BAD_INPUT, "it has code for {}, which is no target id", quote(id));
  }
  target.entry = find_processor(target.processor);
  return target;
}

bool is_tensile_name(std::string_view name) {
  return name.starts_with("TensileLibrary") || name.starts_with("Kernels.so-") ||
         name.starts_with("extop_gfx");
}

bool is_tensile_code(std::string_view name) {
  return is_tensile_name(name) && (name.ends_with(".co") || name.ends_with(".hsaco"));
}

Error error_in_file(std::string_view path, caps_status status, std::string_view message) {
  return Error(status, printable(fmt::format("'{}': {}", path, message)));
}

std::string encode(const BinaryFile& file) {
  const Linkage& linkage = file.linkage;
  FieldWriter row;
  row.text(file.path).number(static_cast<uint64_t>(file.format)).number(file.is_member ? 1 : 0);
  row.number(linkage.machine).text(linkage.real_path).text(linkage.soname).texts(linkage.needed);
  row.text(linkage.rpath).text(linkage.runpath);
  row.text(file.kpack_name).texts(file.kpack_paths).texts(file.placeholders);
  row.number(file.error ? file.error->status() : CAPS_OK)
      .text(file.error ? file.error->what() : "");
  row.number(file.kernel_names.size());
  for (const KernelName& name : file.kernel_names) {
    row.text(name.symbol).text(name.demangled);
  }
  row.number(file.bundles.size());
  for (const Bundle& bundle : file.bundles) {
    row.number(bundle.is_compressed ? 1 : 0).text(bundle.key).number(bundle.code.size());
    for (const CodeObject& code : bundle.code) {
      write_code_object(row, code);
    }
  }
  return row.take();
}

BinaryFile decode_binary_file(std::string_view text) {
  FieldReader row(text);
  const auto string = [&row] { return std::string(row.text()); };
  BinaryFile file{string(), static_cast<FileFormat>(row.number()), row.number() != 0};
  file.linkage = {
      static_cast<uint32_t>(row.number()), string(), string(), row.texts(), string(), string()};
  file.kpack_name = row.text();
  file.kpack_paths = row.texts();
  file.placeholders = row.texts();
  const auto status = static_cast<caps_status>(row.number());
  if (const std::string message = string(); status != CAPS_OK) {
    file.error.emplace(status, message);
  }
  for (uint64_t names = row.number(); names > 0; --names) {
    file.kernel_names.push_back({string(), string()});
  }
  for (uint64_t bundles = row.number(); bundles > 0; --bundles) {
    Bundle& bundle = file.bundles.emplace_back(Bundle{{}, row.number() != 0, string()});
    for (uint64_t count = row.number(); count > 0; --count) {
      bundle.code.push_back(read_code_object_fields(row));
    }
  }
  return file;
}

} // namespace libcaps
