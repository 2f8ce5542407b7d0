// One ELF file of device code.
#pragma once

#include "binaries/contents.hpp"
#include "readers/bytes.hpp"

namespace libcaps {

inline constexpr size_t k_code_header_size = 64;
inline constexpr std::string_view k_bitcode_magic = "BC\xc0\xde";

bool is_code_object(Bytes start);

// Sets the form and the versions from the first bytes of an image of this size.
void read_code_header(Bytes start, uint64_t size, CodeObject& code);

// For a code object whose container does not name its target. `image` is all of it, or empty; it
// is looked at only if the processor is newer than the catalogue.
CodeObject identify_code_object(Bytes start, uint64_t size, Bytes image);

struct NamedKernel {
  std::string_view name; // it points into the image
  KernelUsage usage;
};

std::vector<NamedKernel> kernels_of(Bytes image, const Target& target);

} // namespace libcaps
