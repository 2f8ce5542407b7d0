// The archives in which ROCm's own libraries keep their code: kpack and AOTriton's.
#include "readers/code_object.hpp"
#include "readers/formats.hpp"
#include "readers/metadata.hpp"
#include "readers/unpack.hpp"

#include <zstd.h>

namespace libcaps {
namespace {

std::vector<Bytes> kpack_images(Bytes bytes, const KpackIndex& index) {
  std::vector<Bytes> images;
  if (index.zstd_offset) {
    Cursor frames(bytes, *index.zstd_offset, "a kpack frame");
    const auto count = frames.read<uint32_t>();
    check_limit(count, k_most_code_objects, "code objects");
    while (images.size() < count) {
      images.push_back(frames.take(frames.read<uint32_t>()));
    }
    return images;
  }
  for (const auto& [offset, size] : index.blobs) {
    images.push_back(slice(bytes, offset, size, "a kpack blob"));
  }
  return images;
}

void add_kpack_code(FileBuilder& builder, CodeObject code, Bytes image, bool is_compressed) {
  if (code.form == CodeObject::Form::spirv) {
    builder.add_code(std::move(code), {});
    return;
  }
  const uint64_t stated = ZSTD_getFrameContentSize(image.data(), image.size());
  const auto size = stated < ZSTD_CONTENTSIZE_ERROR ? std::optional(stated) : std::nullopt;
  if (is_compressed && !builder.reading.wants_kernels(code.target)) {
    // One compiler built them all, so the first header stands for the rest.
    if (builder.file.bundles.empty()) {
      read_code_header(zstd_decoder(image)->read_text(k_code_header_size),
                       size.value_or(UINT64_MAX), code);
    } else {
      code.version = builder.file.bundles[0].code[0].version;
    }
    builder.add_code(std::move(code), {});
    return;
  }
  std::optional<Unpacked> unpacked;
  if (is_compressed) {
    image = unpacked.emplace(builder, *zstd_decoder(image), size).bytes();
  }
  read_code_header(image, image.size(), code);
  builder.add_code(std::move(code), image);
  builder.read_kernels();
}

struct AotritonImage {
  uint32_t lds_bytes; // which Triton adds at the launch
  uint32_t threads;
  uint32_t offset; // from the end of the directory
  uint32_t size;
};

// Without those of the kernels that failed to compile, which are empty.
std::vector<AotritonImage> aotriton_images(Bytes directory, uint32_t count, uint64_t room) {
  std::vector<AotritonImage> images;
  for (Cursor cursor(directory, 0, "its directory"); count > 0; --count) {
    const auto image = cursor.read<AotritonImage>();
    cursor.take(cursor.read<uint32_t>()); // its name
    check_range(image.offset, image.size, room, "an image");
    if (image.size != 0) {
      images.push_back(image);
    }
  }
  return images;
}

} // namespace

void read_kpack(FileBuilder& builder, Bytes bytes) {
  Cursor header(bytes, 4, "a kpack header");
  if (const auto version = header.read<uint32_t>(); version != 1) {
    unreadable(fmt::format("a kpack archive of version {}", version));
  }
  const auto offset = header.read<uint64_t>();
  const KpackIndex index =
      read_kpack_index(slice(bytes, offset, bytes.size() - offset, "its index"));
  const std::vector<Bytes> images = kpack_images(bytes, index);
  for (const auto& [key, entries] : index.bundles) {
    builder.start_bundle(false, key);
    for (const KpackIndex::Entry& entry : entries) {
      if (entry.ordinal >= images.size()) {
        damaged("its index names code that it lacks");
      }
      const auto form =
          entry.target == k_spirv ? CodeObject::Form::spirv : CodeObject::Form::machine_code;
      add_kpack_code(builder, {target_of_id(entry.target), form}, images[entry.ordinal],
                     index.zstd_offset.has_value());
    }
  }
}

void read_aotriton(FileBuilder& builder, Bytes bytes) {
  Cursor header(bytes, 4, "an AKS2 header");
  const auto size = header.read<uint32_t>();
  const auto count = header.read<uint32_t>();
  const auto directory_size = header.read<uint32_t>();
  check_limit(count, k_most_code_objects, "code objects");
  check_limit(directory_size, k_largest_index, "bytes in an index");
  if (directory_size > size || !bytes.ends_with("YZ")) { // as every xz stream does
    damaged("its xz stream ends early");
  }
  const Bytes packed = bytes.substr(header.offset());
  const std::string start = xz_decoder(packed)->read_text(directory_size + k_code_header_size);
  const std::vector<AotritonImage> images = aotriton_images(
      slice(start, 0, directory_size, "its directory"), count, size - directory_size);
  if (images.empty()) {
    return;
  }
  // A file is for one target, so the first header stands for the rest.
  const auto first = attempt([&] {
    return identify_code_object(Bytes(start).substr(directory_size), images[0].size, {});
  });
  std::optional<Unpacked> whole;
  if (first.error() != nullptr || builder.reading.wants_kernels(first.value().target)) {
    whole.emplace(builder, *xz_decoder(packed), size);
  }
  for (const AotritonImage& entry : images) {
    const Bytes image =
        whole ? whole->bytes().substr(uint64_t{directory_size} + entry.offset, entry.size)
              : Bytes();
    builder.start_bundle();
    builder.add_code(whole ? identify_code_object(image, image.size(), image) : first.value(),
                     image, entry.lds_bytes);
  }
  builder.read_kernels();
}

} // namespace libcaps
