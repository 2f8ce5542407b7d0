#include "model/diagnostics.hpp"

#include "model/answers.hpp"
#include "model/source.hpp"
#include "model/tool_output.hpp"
#include "support/error.hpp"

#include <cstdlib>

// Any text as an assembler's log, and as a source.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace libcaps;
  const std::string_view text(data, size);
  const Verdict verdict{false, parse_diagnostics(text, "<stdin>"), {}};
  const std::vector<SourceLine> lines = scan_source(text);
  (void)attempt([&] { return read_tool_output(text); });
  const auto plain = plain_line(text);
  if (Verdict::decode(verdict.encoded()).diagnostics != verdict.diagnostics ||
      certainly_assembled(lines).size() != lines.size() ||
      split_lines(without_target_directives(text)).size() != lines.size() ||
      (plain && scan_source(*plain).at(0).kind != SourceLine::Kind::instruction)) {
    abort();
  }
  return 0;
}
