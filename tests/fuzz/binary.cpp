#include "binaries/reader_protocol.hpp"
#include "readers/bundles.hpp"
#include "readers/formats.hpp"
#include "readers/unpack.hpp"

#include <algorithm>
#include <cstdlib>
#include <tuple>

using namespace libcaps;

namespace {

// Whatever is reported survives the way to the host, and is either an error or whole.
void check(const BinaryFile& file) {
  const std::string row = encode(file);
  if (encode(decode_binary_file(row)) != row || (file.error && !file.bundles.empty())) {
    abort();
  }
  for (const Bundle& bundle : file.bundles) {
    for (const CodeObject& code : bundle.code) {
      for (const KernelUsage& kernel : code.kernels) {
        (void)printable(file.kernel_names.at(kernel.name).for_people());
      }
    }
    std::ignore = bundle.code.at(0);
  }
}

} // namespace

// Reads the input once for its targets and once for its kernels. Its name is that of an index of
// Tensile's, so input with no magic is parsed too.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const Bytes bytes(data, size);
  for (const Strings& kernel_targets : {Strings(), Strings{k_every_target}}) {
    Reading reading{kernel_targets, check, [](std::string_view) {}};
    reading.unpacked = k_unpacked_allowance - (size_t{4} << 20); // which keeps each run short
    report_file(reading, "TensileLibrary_lazy_gfx900.dat",
                [&](FileBuilder& builder) { read_contents(builder, bytes, Found::by_name); });
  }
  CodeBodies bodies;
  for (size_t offset = 0; offset < size; offset += k_page) {
    bodies(offset, bytes.substr(offset, k_page));
  }
  return 0;
}
