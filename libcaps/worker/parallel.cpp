#include "parallel.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace libcaps {

void in_parallel(size_t count, size_t threads, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto take_turns = [&] {
    try {
      for (size_t index = next++; index < count; index = next++) {
        work(index);
      }
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 < std::min(count, threads)) {
    others.push_back(std::async(std::launch::async | std::launch::deferred, take_turns));
  }
  take_turns();
  for (std::future<void>& other : others) {
    other.get();
  }
}

} // namespace libcaps
