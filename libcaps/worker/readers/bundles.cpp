#include "readers/bundles.hpp"

#include "readers/code_object.hpp"
#include "readers/elf_file.hpp"
#include "readers/unpack.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr size_t k_largest_bundle_table = size_t{64} << 10;

struct BundleEntry {
  uint64_t offset;
  uint64_t size;
  std::string_view id;
};

struct BundleTable {
  std::vector<BundleEntry> entries;
  uint64_t end = 0;
};

// `start` holds at least the table of a bundle that may take up to `room` bytes.
BundleTable bundle_table(Bytes start, uint64_t room) {
  if (!start.starts_with(k_bundle_magic)) {
    damaged("a bundle does not start with its magic");
  }
  Cursor cursor(start, k_bundle_magic.size(), "a bundle's table");
  const auto count = cursor.read<uint64_t>();
  check_limit(count, k_most_bundle_entries, "entries in a bundle");
  BundleTable table;
  while (table.entries.size() < count) {
    const BundleEntry& entry = table.entries.emplace_back(BundleEntry{
        cursor.read<uint64_t>(), cursor.read<uint64_t>(), cursor.take(cursor.read<uint64_t>())});
    check_range(entry.offset, entry.size, room, "a bundle's entry");
    table.end = std::max(table.end, entry.offset + entry.size);
  }
  table.end = std::max(table.end, cursor.offset());
  return table;
}

// Nothing for the host or another vendor's GPU.
std::optional<CodeObject> code_for_id(std::string_view id) {
  if (id.starts_with("host-") || !(contains(id, "-amd-") || contains(id, "amdgcn"))) {
    return std::nullopt;
  }
  if (contains(id, "spirv")) {
    return CodeObject{{std::string(k_spirv)}, CodeObject::Form::spirv};
  }
  const size_t processor = id.find("-gfx");
  if (processor == std::string_view::npos) {
    unreadable(fmt::format("code for {}, a target with no processor", quote(id)));
  }
  return CodeObject{target_of_id(id.substr(processor + 1))};
}

struct CompressedHeader {
  uint16_t method;
  std::optional<uint64_t> total; // version 1 ends where its stream does
  uint64_t unpacked;
  uint64_t size;
};

CompressedHeader compressed_header(Bytes bytes) {
  Cursor cursor(bytes, k_compressed_magic.size(), "a compressed bundle's header");
  const auto version = cursor.read<uint16_t>();
  CompressedHeader header{cursor.read<uint16_t>()};
  if (version < 1 || version > 3 || header.method > 1) {
    unreadable(
        fmt::format("a compressed bundle of version {} and method {}", version, header.method));
  }
  const auto size = [&] {
    return version == 3 ? cursor.read<uint64_t>() : cursor.read<uint32_t>();
  };
  if (version > 1) {
    header.total = size();
  }
  header.unpacked = size();
  cursor.read<uint64_t>(); // a hash
  header.size = cursor.offset();
  return header;
}

// From the start of a bundle alone. Its entries come from one run of a compiler, so the header of
// the first stands for those that are out of reach.
void add_from_table(FileBuilder& builder, Bytes start, const BundleTable& table) {
  CodeObject first;
  for (const BundleEntry& entry : table.entries) {
    std::optional<CodeObject> code = entry.size != 0 ? code_for_id(entry.id) : std::nullopt;
    if (!code) {
      continue;
    }
    if (code->form != CodeObject::Form::spirv) {
      if (entry.offset + std::min<uint64_t>(entry.size, k_code_header_size) <= start.size()) {
        read_code_header(start.substr(entry.offset, entry.size), entry.size, *code);
        first = *code;
      }
      code->form = first.form;
      code->version = first.version;
    }
    builder.add_code(std::move(*code), {});
  }
}

// Two pages hold any usual table, and the header of the first entry.
std::string unpack_table(Decoder& decoder, uint64_t room) {
  std::string start = decoder.read_text(2 * k_page);
  if (attempt([&] { return bundle_table(start, room); }).error() != nullptr) {
    start += decoder.read_text(k_largest_bundle_table - start.size());
  }
  return start;
}

uint64_t read_plain_bundle(FileBuilder& builder, Bytes bytes) {
  const BundleTable table = bundle_table(bytes, bytes.size());
  for (const BundleEntry& entry : table.entries) {
    add_bundle_entry(builder, entry.id, bytes.substr(entry.offset, entry.size));
  }
  return table.end;
}

uint64_t read_compressed_bundle(FileBuilder& builder, Bytes bytes) {
  const CompressedHeader header = compressed_header(bytes);
  const Bytes packed = slice(bytes, header.size, header.total.value_or(bytes.size()) - header.size,
                             "a compressed bundle");
  check_limit(header.unpacked, k_largest_unpacked, "unpacked bytes");
  const auto open_stream = header.method == 0 ? zlib_decoder : zstd_decoder;
  if (header.total) {
    const std::string start = unpack_table(*open_stream(packed), header.unpacked);
    const BundleTable table = bundle_table(start, header.unpacked);
    const auto is_wanted = [&](const BundleEntry& entry) {
      const std::optional<CodeObject> code = code_for_id(entry.id);
      return code && builder.reading.wants_kernels(code->target);
    };
    if (std::ranges::none_of(table.entries, is_wanted)) {
      add_from_table(builder, start, table);
      return *header.total;
    }
  }
  const std::unique_ptr<Decoder> decoder = open_stream(packed);
  const Unpacked whole(builder, *decoder, header.unpacked);
  read_plain_bundle(builder, whole.bytes());
  builder.read_kernels();
  return header.total.value_or(header.size + decoder->consumed());
}

Bytes after_zeros(Bytes bytes) {
  return bytes.substr(std::min(bytes.find_first_not_of('\0'), bytes.size()));
}

struct OffloadEntry {
  uint16_t image_kind;
  uint16_t producer;
  uint32_t flags;
  uint64_t strings_offset;
  uint64_t string_count;
  uint64_t image_offset;
  uint64_t image_size;
};

// Nothing for the host or another vendor's GPU.
std::optional<CodeObject> offload_code(Bytes record, uint32_t version, const OffloadEntry& entry,
                                       Bytes image) {
  std::string_view arch;
  std::string_view triple;
  check_limit(entry.string_count, k_most_bundle_entries, "strings in an offload record");
  Cursor strings(record, entry.strings_offset, "an offload record's strings");
  for (uint64_t index = 0; index < entry.string_count; ++index) {
    const std::string_view key = text_at(record, strings.read<uint64_t>(), "a string");
    const auto offset = strings.read<uint64_t>();
    const std::string_view value =
        version == 1 ? text_at(record, offset, "a string")
                     : slice(record, offset, strings.read<uint64_t>(), "a string");
    arch = key == "arch" ? value : arch;
    triple = key == "triple" ? value : triple;
  }
  if (is_code_object(image)) {
    return identify_code_object(image, image.size(), image);
  }
  check_limit(triple.size() + arch.size(), k_page, "bytes in a target's name");
  std::optional<CodeObject> code = code_for_id(fmt::format("offload-{}-{}", triple, arch));
  if (code && code->form != CodeObject::Form::spirv) {
    read_code_header(image, image.size(), *code);
  }
  return code;
}

} // namespace

bool is_bundle(Bytes start) {
  return start.starts_with(k_bundle_magic) || start.starts_with(k_compressed_magic);
}

void add_bundle_entry(FileBuilder& builder, std::string_view id, Bytes image) {
  if (std::optional<CodeObject> code = !image.empty() ? code_for_id(id) : std::nullopt) {
    if (code->form != CodeObject::Form::spirv) {
      read_code_header(builder.reading.peek(image, k_code_header_size), image.size(), *code);
    }
    builder.add_code(std::move(*code), image);
  }
}

uint64_t read_bundle(FileBuilder& builder, Bytes bytes) {
  const bool is_compressed = bytes.starts_with(k_compressed_magic);
  builder.start_bundle(is_compressed);
  return is_compressed ? read_compressed_bundle(builder, bytes) : read_plain_bundle(builder, bytes);
}

void read_bundles(FileBuilder& builder, Bytes bytes) {
  for (bytes = after_zeros(bytes); !bytes.empty(); bytes = after_zeros(bytes)) {
    if (!is_bundle(bytes)) {
      unreadable("device code that is no bundle of clang's");
    }
    bytes.remove_prefix(read_bundle(builder, bytes));
  }
}

// Nothing marks where one translation unit ends, so a target that comes again starts the next.
void read_offload_records(FileBuilder& builder, Bytes bytes) {
  std::set<std::string> seen;
  builder.start_bundle();
  for (bytes = after_zeros(bytes); !bytes.empty(); bytes = after_zeros(bytes)) {
    if (!bytes.starts_with(k_offload_magic)) {
      unreadable("device code that is no offload record of LLVM's");
    }
    Cursor header(bytes, k_offload_magic.size(), "an offload record");
    const auto version = header.read<uint32_t>();
    if (version != 1 && version != 2) {
      unreadable(fmt::format("an offload record of version {}", version));
    }
    const Bytes record = slice(bytes, 0, header.read<uint64_t>(), "an offload record");
    Cursor entries(record, header.read<uint64_t>(), "an offload record's entry");
    const uint64_t count = version == 1 ? 1 : header.read<uint64_t>();
    check_limit(count, k_most_bundle_entries, "entries in a bundle");
    for (uint64_t index = 0; index < count; ++index) {
      const auto entry = entries.read<OffloadEntry>();
      const Bytes image = slice(record, entry.image_offset, entry.image_size, "an offload image");
      if (std::optional<CodeObject> code = offload_code(record, version, entry, image)) {
        if (!seen.insert(code->target.name()).second) {
          seen = {code->target.name()};
          builder.start_bundle();
        }
        builder.add_code(std::move(*code), image);
      }
    }
    bytes.remove_prefix(std::max<uint64_t>(record.size(), header.offset()));
  }
}

bool CodeBodies::operator()(uint64_t offset, Bytes page) {
  if (offset == 0 && page.starts_with(k_elf_magic) && page.size() >= sizeof(Elf64_Ehdr)) {
    m_section_table = Cursor(page, 0, "").read<Elf64_Ehdr>().e_shoff;
  }
  while (!m_ranges.empty() && m_ranges.begin()->second < offset + k_page) {
    m_ranges.erase(m_ranges.begin());
  }
  if (!m_ranges.empty()) {
    return m_ranges.begin()->first <= offset;
  }
  if (offset >= m_section_table || !is_bundle(page)) {
    return false;
  }
  // The pages of a bundle that is at fault are kept, and the parser reports it later.
  (void)attempt([&] {
    const uint64_t room = m_section_table - offset;
    if (page.starts_with(k_bundle_magic)) {
      for (const BundleEntry& entry : bundle_table(page, room).entries) {
        const uint64_t start = offset + entry.offset;
        m_ranges.emplace(start + k_code_header_size, start + entry.size);
      }
    } else if (const uint64_t total = compressed_header(page).total.value_or(0); total <= room) {
      m_ranges.emplace(offset + (16 * k_largest_bundle_table), offset + total);
    }
    return true;
  });
  return false;
}

} // namespace libcaps
