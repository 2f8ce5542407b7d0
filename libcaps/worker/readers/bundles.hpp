// The containers in which clang puts the code for several targets.
#pragma once

#include "readers/reading.hpp"

#include <set>

namespace libcaps {

inline constexpr std::string_view k_bundle_magic = "__CLANG_OFFLOAD_BUNDLE__";
inline constexpr std::string_view k_compressed_magic = "CCOB";
inline constexpr std::string_view k_offload_magic = "\x10\xff\x10\xad";

bool is_bundle(Bytes start);

// Reads the plain or compressed bundle at the start of `bytes`, and returns its size.
uint64_t read_bundle(FileBuilder& builder, Bytes bytes);

// Bundles with zeros between them, as in .hip_fatbin.
void read_bundles(FileBuilder& builder, Bytes bytes);

// Adds one entry to the current bundle, unless it is for the host or another vendor's GPU.
void add_bundle_entry(FileBuilder& builder, std::string_view id, Bytes image);

// The records of .llvm.offloading.
void read_offload_records(FileBuilder& builder, Bytes bytes);

// Tells, as a library streams by, which pages hold only the bodies of code objects. Those are
// nearly all of it, and its targets can be read without them.
class CodeBodies {
public:
  bool operator()(uint64_t offset, Bytes page);

private:
  std::set<std::pair<uint64_t, uint64_t>> m_ranges; // their starts and ends
  uint64_t m_section_table = 0;
};

} // namespace libcaps
