#include "engine/question.hpp"
#include "model/answers.hpp"

#include <doctest/doctest.h>

using namespace libcaps;

namespace {

Value derived(const char* processor, bool all_accepted, const char* key) {
  return derive(find_processor(processor),
                std::vector<bool>(k_probes.size(), all_accepted))[index_of(key_named(key))];
}

} // namespace

TEST_CASE("values follow from verdicts alone") {
  CHECK(derived("gfx942", true, "HasMFMA") == 1);
  CHECK(derived("gfx942", false, "HasMFMA") == 0);
  CHECK(derived("gfx942", true, "VgprMsbMode") == 2);
  CHECK(derived("gfx942", true, "MaxVmcnt") == k_absent);
  CHECK(derived("gfx942", false, "ShortBranchMaxLength") == 16384);
}

TEST_CASE("a table value is never guessed") {
  CHECK(derived("gfx700", true, "DeviceLDS") == k_unknown);
  CHECK(derived("gfx11-generic", true, "ldsGranule") == 1024);
  CHECK(derived("gfx11-generic", true, "vgprsPerSimdWave32") == k_unknown);
}

TEST_CASE("a mistyped key is an error with a suggestion") {
  CHECK(find_key("asmCaps.HasMFMA") == find_key("HasMFMA"));
  CHECK_THROWS_WITH(key_named("hasmfma"), "'hasmfma' is not a key; did you mean HasMFMA?");
  CHECK_THROWS_WITH(key_named("regCaps.HasMFMA"),
                    "'regCaps.HasMFMA' is not a key; did you mean asmCaps.HasMFMA?");
}

TEST_CASE("only safe questions can be read from a key") {
  const Question line = verdict_question(parse_target("gfx1100"), 64, " s_nop 0 ");
  CHECK(Question::from_key(line.key()).key() == "lwgfx1100 s_nop 0");
  for (const char* key : {"S-gfx942 s_nop 0", "l-gfx942 .include \"f\"", "l-GFX942 s_nop 0",
                          "lwgfx942 s_nop 0", "x-gfx942 .end", "p-gfx942 x", "D-gfx942 00", "l"}) {
    CAPTURE(key);
    CHECK_THROWS_AS(Question::from_key(key), Error);
  }
}

TEST_CASE("a verdict survives its encoding, and a cut one is refused") {
  const Verdict verdict{false, {{2, 7, true, "a: 1:b"}}, {{1, "01 05"}}};
  const std::string text = verdict.encoded();
  CHECK(Verdict::decode(text).diagnostics == verdict.diagnostics);
  CHECK(Verdict::decode(text).encodings.at(0).bytes == "01 05");
  CHECK_THROWS_AS(Verdict::decode(text.substr(0, text.size() - 1)), Error);
}
