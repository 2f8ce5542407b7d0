// For each operand, LLVM's parser compares hundreds of feature sets that it has just written to the
// stack. glibc reads them in wider pieces than they were written in, which stalls the processor for
// a fifth of the assembler's time. The libraries that the worker loads get this bcmp() instead.
#include <cstdint>
#include <cstring>

[[gnu::visibility("default")]] int bytes_differ(const char* a, const char* b,
                                                size_t size) asm("bcmp");

int bytes_differ(const char* a, const char* b, size_t size) {
  constexpr size_t k_largest_feature_set = 64;
  if (size % sizeof(uint64_t) != 0 || size > k_largest_feature_set) {
    return std::memcmp(a, b, size);
  }
  uint64_t difference = 0;
  for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
    uint64_t first = 0;
    uint64_t second = 0;
    std::memcpy(&first, a + at, sizeof first);
    std::memcpy(&second, b + at, sizeof second);
    difference |= first ^ second;
  }
  return difference != 0 ? 1 : 0;
}
