#include "readers/formats.hpp"

#include "readers/bundles.hpp"
#include "readers/code_object.hpp"
#include "readers/elf_file.hpp"
#include "readers/metadata.hpp"
#include "readers/unpack.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr std::string_view k_kpack_magic = "KPAK";
constexpr std::string_view k_aotriton_magic = "AKS2";
constexpr std::string_view k_thin_archive_magic = "!<thin>\n";
constexpr std::string_view k_windows_magic = "MZ";

// Tensile's data has no magic, and Tensile too goes by its names.
bool is_tensile_data(std::string_view path) {
  return is_tensile_name(base_name(path)) &&
         (path.ends_with(".dat") || path.ends_with(".dat.zlib") || path.ends_with(".yaml"));
}

bool is_tensile_index(std::string_view path) {
  return is_tensile_data(path) && base_name(path).starts_with("TensileLibrary_lazy_") &&
         !path.ends_with(".yaml");
}

void read_tensile_data(FileBuilder& builder, Bytes bytes) {
  BinaryFile& file = builder.file;
  file.format = FileFormat::tensile_data;
  if (is_tensile_index(file.path)) {
    file.placeholders = placeholders_in(
        file.path.ends_with(".zlib") ? zlib_decoder(bytes)->read_text(k_largest_index + 1) : bytes);
  }
}

bool has_binary_name(std::string_view path) {
  static constexpr auto endings = std::to_array<std::string_view>(
      {".so", ".co", ".hsaco", ".hipfb", ".a", ".o", ".kpack", ".aks2", ".whl", ".zip", ".deb",
       ".conda", ".tar", ".tgz", ".tar.gz", ".tar.xz", ".tar.zst", ".tar.bz2"});
  const std::string_view unversioned = path.substr(0, path.find_last_not_of(".0123456789") + 1);
  return (unversioned.ends_with(".so") && path.substr(unversioned.size()).starts_with('.')) ||
         std::ranges::any_of(endings, [&](std::string_view end) { return path.ends_with(end); });
}

bool ends_within_magic(Bytes start) {
  static constexpr auto long_magics = std::to_array<std::string_view>(
      {k_bundle_magic, "!<arch>\n", k_thin_archive_magic, {"\xfd\x37zXZ\0", 6}, "BZh91AY&SY"});
  return start.size() < k_elf_magic.size() ||
         std::ranges::any_of(
             long_magics,
             [&](std::string_view magic) {
               return start.size() < magic.size() && magic.starts_with(start);
             });
}

// The forms in which device code can be recognised, but not read. Some of them are parts of every
// toolchain or are mere caches, so in a folder they do not count.
void refuse_unreadable_forms(Bytes bytes, Found found) {
  const Bytes start = bytes.substr(0, k_page);
  if (bytes.starts_with(k_thin_archive_magic)) {
    throw Error(CAPS_NOT_KNOWN, "it is a thin archive; name the objects that it refers to");
  }
  if (bytes.starts_with(k_windows_magic) && contains(start, ".hip_fat")) {
    unreadable("device code in a Windows binary");
  }
  if (bytes.starts_with(k_bitcode_magic) &&
      (contains(bytes, "__hip_fatbin") || contains(bytes, "__hip_gpubin") ||
       contains(bytes, "llvm.embedded.object") ||
       (found != Found::in_folder && contains(bytes, "amdgcn")))) {
    unreadable("device code in LLVM bitcode");
  }
  if (found != Found::by_name) {
    return;
  }
  if (bytes.starts_with("SQLite format 3") && contains(bytes.substr(0, 16 * k_page), "kern_db")) {
    unreadable("a kernel cache of MIOpen's");
  }
  if (bytes.starts_with("\x03\x02\x23\x07")) {
    unreadable("SPIR-V outside a bundle");
  }
  if (contains(start, "__CLANG_OFFLOAD_BUNDLE____START__") || contains(start, ".amdgcn_target")) {
    unreadable("device code as text");
  }
  if (!bytes.empty() && (k_bundle_magic.starts_with(bytes) || k_elf_magic.starts_with(bytes) ||
                         k_compressed_magic.starts_with(bytes))) {
    damaged("it ends within its magic");
  }
}

} // namespace

bool counts_by_name_alone(std::string_view path) {
  return is_tensile_data(path) && !is_tensile_index(path);
}

void refuse_cut_start(std::string_view path, Bytes start) {
  if (ends_within_magic(start) && has_binary_name(path)) {
    damaged(start.empty() ? "it is empty" : "it ends within its magic");
  }
}

bool may_matter(std::string_view path, Bytes start) {
  for (const std::string_view magic :
       {k_elf_magic, k_offload_magic, k_kpack_magic, k_aotriton_magic, k_bitcode_magic,
        k_thin_archive_magic, k_windows_magic}) {
    if (start.starts_with(magic)) {
      return true;
    }
  }
  return is_bundle(start) || is_archive(start) || is_tensile_name(base_name(path));
}

void read_contents(FileBuilder& builder, Bytes bytes, Found found) {
  const std::string start = builder.reading.peek(bytes, k_magic_size);
  FileFormat& format = builder.file.format;
  if (is_code_object(start)) {
    format = FileFormat::code_object;
    builder.start_bundle();
    builder.add_code(identify_code_object(start, bytes.size(), bytes), bytes);
  } else if (start.starts_with(k_elf_magic)) {
    read_host_elf(builder, bytes, found);
  } else if (is_bundle(start)) {
    format = FileFormat::bundle;
    read_bundles(builder, bytes);
  } else if (start.starts_with(k_offload_magic)) {
    format = FileFormat::bundle;
    read_offload_records(builder, bytes);
  } else if (start.starts_with(k_kpack_magic)) {
    format = FileFormat::kpack;
    read_kpack(builder, bytes);
  } else if (start.starts_with(k_aotriton_magic)) {
    format = FileFormat::aotriton;
    read_aotriton(builder, bytes);
  } else if (is_archive(start)) {
    read_archive(builder, bytes, found);
    format = FileFormat::archive;
  } else if (is_tensile_data(builder.file.path)) {
    read_tensile_data(builder, bytes);
  } else if (is_tensile_code(base_name(builder.file.path))) {
    damaged("it is no code object");
  } else {
    refuse_unreadable_forms(bytes, found);
  }
  builder.read_kernels();
}

void report_file(Reading& reading, const std::string& path,
                 const std::function<void(FileBuilder&)>& read) {
  BinaryFile file{path};
  try {
    FileBuilder builder(reading, path);
    read(builder);
    file = builder.finish();
  } catch (const Error& error) {
    file.error = error_in_file(path, error.status(), error.what());
  } catch (const std::bad_alloc&) {
    file.error = error_in_file(path, CAPS_NOT_KNOWN, "it is past the limit on memory");
  }
  file.is_member = reading.nesting > 0;
  const bool is_linked =
      file.format == FileFormat::library || file.format == FileFormat::executable;
  if (file.error || !file.bundles.empty() || is_linked || file.format == FileFormat::tensile_data) {
    reading.report(file);
  }
}

} // namespace libcaps
