// The documents in MessagePack: a code object's notes, and the indexes of Tensile and kpack.
#pragma once

#include "binaries/contents.hpp"
#include "readers/bytes.hpp"

#include <map>

namespace libcaps {

// Its texts point into the note.
struct KernelMetadata {
  std::string_view name;
  std::string_view symbol;
  KernelUsage usage;
};

struct Metadata {
  std::string_view target;
  std::vector<KernelMetadata> kernels;
};

void add_metadata(Bytes note, Metadata& metadata);

// The files that a lazy index of Tensile's leaves to be loaded later.
Strings placeholders_in(Bytes index);

// From a library's .rocm_kpack_ref.
void read_kpack_reference(Bytes section, BinaryFile& file);

struct KpackIndex {
  struct Entry {
    std::string target;
    uint64_t ordinal;
  };

  std::map<std::string, std::vector<Entry>> bundles;
  std::optional<uint64_t> zstd_offset;
  std::vector<std::pair<uint64_t, uint64_t>> blobs; // offsets and sizes, if it is not compressed
};

KpackIndex read_kpack_index(Bytes index);

} // namespace libcaps
