#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace libcaps {

// XXH3, 128 bits, as 32 hex digits.
std::string digest(std::string_view bytes);

uint64_t checksum(std::string_view bytes, uint64_t seed = 0);

} // namespace libcaps
