#include "catalogue/target.hpp"

#include <cstdlib>

// Whatever parses has a canonical name that parses to the same target.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace libcaps;
  (void)looks_like_target({data, size});
  std::vector<TargetItem> items;
  try {
    items = parse_target_list({data, size});
  } catch (const Error&) {
    return 0;
  }
  for (const TargetItem& item : items) {
    if (const Target* target = std::get_if<Target>(&item);
        target != nullptr && parse_target(target->name()) != *target) {
      abort();
    }
  }
  return 0;
}
