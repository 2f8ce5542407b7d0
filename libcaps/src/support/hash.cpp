#include "support/hash.hpp"

#include "support/text.hpp"

// Inlined, so that no process pays for loading one more library.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace libcaps {

std::string digest(std::string_view bytes) {
  XXH128_canonical_t hash;
  XXH128_canonicalFromHash(&hash, XXH3_128bits(bytes.data(), bytes.size()));
  return to_hex({reinterpret_cast<const char*>(hash.digest), sizeof hash.digest});
}

uint64_t checksum(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

} // namespace libcaps
