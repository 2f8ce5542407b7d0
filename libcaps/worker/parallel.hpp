#pragma once

#include <cstddef>
#include <functional>

namespace libcaps {

// Calls work(0) to work(count - 1) on up to `threads` threads, of which the caller's is one. If a
// call throws, no more are begun, and this throws the same.
void in_parallel(size_t count, size_t threads, const std::function<void(size_t)>& work);

} // namespace libcaps
