// Checked access to a stranger's bytes, and the limits on what they may ask for.
#pragma once

#include "support/error.hpp"

#include <cstring>

namespace libcaps {

using Bytes = std::string_view;

// docs/binaries.md states these. Counts are for one file on disk, with all that it holds.
inline constexpr uint64_t k_largest_unpacked = uint64_t{8} << 30;
inline constexpr uint64_t k_unpacked_allowance = uint64_t{1} << 30;
inline constexpr uint64_t k_unpacked_per_byte = 200; // beyond the allowance
inline constexpr uint64_t k_deepest_nesting = 4;
inline constexpr uint64_t k_most_members = 500'000;
inline constexpr uint64_t k_most_sections = 500'000;
inline constexpr uint64_t k_most_bundle_entries = 1024;
inline constexpr uint64_t k_most_code_objects = 500'000;
inline constexpr uint64_t k_most_kernels = 1'000'000;
inline constexpr uint64_t k_most_name_bytes = uint64_t{64} << 20;
inline constexpr uint64_t k_most_needed = 4096;
inline constexpr uint64_t k_longest_name = uint64_t{64} << 10;
inline constexpr uint64_t k_largest_index = uint64_t{8} << 20;

[[noreturn]] inline void damaged(std::string_view fault) {
  throw Error(CAPS_BAD_INPUT, "it is cut or damaged: {}", fault);
}

[[noreturn]] inline void unreadable(std::string_view form) {
  throw Error(CAPS_NOT_KNOWN, "it holds {}, which libcaps cannot read", form);
}

[[noreturn]] inline void past_limit(uint64_t limit, std::string_view what) {
  throw Error(CAPS_NOT_KNOWN, "it is past the limit of {} {}", limit, what);
}

inline void check_limit(uint64_t count, uint64_t limit, std::string_view what) {
  if (count > limit) {
    past_limit(limit, what);
  }
}

inline void check_range(uint64_t offset, uint64_t size, uint64_t room, std::string_view what) {
  if (offset > room || size > room - offset) {
    damaged(fmt::format("{} lies past the end", what));
  }
}

inline Bytes slice(Bytes bytes, uint64_t offset, uint64_t size, std::string_view what) {
  check_range(offset, size, bytes.size(), what);
  return bytes.substr(offset, size);
}

// The text at an offset, up to its NUL.
inline std::string_view text_at(Bytes bytes, uint64_t offset, std::string_view what) {
  const Bytes rest = bytes.substr(std::min<uint64_t>(offset, bytes.size()), k_longest_name);
  return slice(rest, 0, rest.find('\0'), what);
}

// Reads fields one after another. They are little-endian, as every host of ROCm is.
class Cursor {
public:
  Cursor(Bytes bytes, uint64_t offset, std::string_view what)
      : m_bytes(bytes), m_offset(offset), m_what(what) {}

  Bytes take(uint64_t size) {
    const Bytes part = slice(m_bytes, m_offset, size, m_what);
    m_offset += size;
    return part;
  }

  template <typename T> T read() {
    T value;
    const Bytes part = take(sizeof value);
    std::memcpy(&value, part.data(), part.size());
    return value;
  }

  [[nodiscard]] uint64_t offset() const { return m_offset; }

private:
  Bytes m_bytes;
  uint64_t m_offset;
  std::string_view m_what;
};

} // namespace libcaps
