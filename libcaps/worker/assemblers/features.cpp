#include "assemblers/features.hpp"

#include "support/file.hpp"

#include <mutex>
#include <unistd.h>

namespace libcaps {

// An invented feature is the control: an assembler that does not complain of it ignores them all.
bool takes_features(Assembler& assembler, Mode mode) {
  const std::string invented = "+no-such-feature";
  const Strings features = mode.extra_features;
  mode.extra_features.push_back(invented);

  // libLLVM complains on the process's stderr, which all threads share.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (ftruncate(STDERR_FILENO, 0) != 0) {
    return false;
  }
  std::string log = assembler.assemble(mode, "s_nop 0\n").log;
  log += memory_file_content(STDERR_FILENO);

  const auto is_unknown = [&log](const std::string& feature) {
    return contains(log, fmt::format("'{}' is not a recognized feature", feature));
  };
  for (const std::string& feature : features) {
    if (is_unknown(feature)) {
      throw Error(CAPS_BAD_INPUT, "the toolchain has no feature {}", quote(feature.substr(1)));
    }
  }
  return is_unknown(invented);
}

} // namespace libcaps
