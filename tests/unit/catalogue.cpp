#include "catalogue/known_errors.hpp"
#include "catalogue/mnemonics.hpp"
#include "catalogue/occupancy.hpp"
#include "catalogue/rule_text.hpp"
#include "engine/question.hpp"
#include "model/answers.hpp"

#include <doctest/doctest.h>

using namespace libcaps;

namespace {

constexpr std::string_view k_not_here = "instruction not supported on this GPU";

Values derived_from(const char* processor, std::string_view objection,
                    const Constants& measured = {}) {
  return derive(find_processor(processor), std::vector(k_probes.size(), objection), measured);
}

Value derived(const char* processor, bool all_accepted, const char* key) {
  return derived_from(processor, all_accepted ? "" : k_not_here)[index_of(key_named(key))];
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

TEST_CASE("a bare key is true, and a section's key is rocisa's") {
  CHECK(derived("gfx950", true, "HasFP8_OCP") == 1);
  CHECK(derived("gfx950", true, "archCaps.HasFP8_OCP") == 0);
  CHECK(derived("gfx1100", true, "LDSBankCount") == 32);
  CHECK(derived("gfx1030", true, "PhysicalMaxVgprCU") == 65536);
  CHECK(derived("gfx940", true, "PhysicalMaxVgprCU") == 131072);
  CHECK(derived("gfx1100", true, "PhysicalMaxSgpr") == k_absent);
  CHECK(derived("gfx1310", true, "HasWave32") == 1);
  CHECK(derived("gfx1310", true, "archCaps.HasWave32") == k_unknown);
  CHECK(derived("gfx942", true, "NumXCD") == k_unknown);
  CHECK(contains(why_not_known(key_named("NumXCD"), parse_target("gfx942")), "capsctl devices"));
  CHECK(rule_of(key_named("LDSBankCount")) == "hardware.ldsBanks");
}

TEST_CASE("words that do not settle a bare key never make it 0") {
  const Values lapsed = derived_from("gfx942", "invalid operand for instruction");
  CHECK(lapsed[index_of(key_named("HasMFMA"))] == 1);
  CHECK(lapsed[index_of(key_named("HasSC0Modifier"))] == k_unknown);
  const Values strange = derived_from("gfx942", "no");
  for (const Key& key : bare_keys()) {
    CAPTURE(key.name());
    CHECK((probes_behind(key).empty() || strange[index_of(key)] == k_unknown));
  }
}

TEST_CASE("a measured constant fills only what the catalogue lacks") {
  const Constants measured{{"vgprsPerSimdWave32", 1536},
                           {"vgprGranuleWave32", 24},
                           {"addressableSgprs", 1},
                           {"MaxWavesPerSimd", 1}};
  const Values values = derived_from("gfx1310", "", measured);
  CHECK(values[index_of(key_named("PhysicalMaxVgpr"))] == 1536);
  CHECK(values[index_of(key_named("MaxSgpr"))] == 106);
  CHECK(values[index_of(key_named("archCaps.MaxWavesPerSimd"))] == k_unknown);
  CHECK(takes_constants_from_toolchain(find_processor("gfx13-generic")));
  CHECK_FALSE(takes_constants_from_toolchain(find_processor("gfx11-generic")));

  const Target target = parse_target("gfx1310");
  caps_kernel kernel{};
  kernel.vgprs = 128;
  CHECK_THROWS_AS(occupancy_of(target, kernel), Error);
  CHECK(occupancy_of(target, kernel, measured).waves_per_simd == 10);
  CHECK(occupancy_of(target, kernel, measured).workgroups == 0);
  kernel.workgroup = 256;
  CHECK_THROWS_AS(occupancy_of(target, kernel, measured), Error);
}

TEST_CASE("stored values with no bare rows tell all but those with probes of their own") {
  const Values whole = derived_from("gfx942", k_not_here);
  Values stored(whole.begin(), whole.begin() + std::ssize(section_keys()));
  complete_bare_values(find_processor("gfx942"), stored);
  for (const Key& key : k_keys) {
    CAPTURE(key.name());
    if (key.name() == "v_dot4_i32_i8" || !key.has_own_probes) {
      CHECK((stored[index_of(key)] == whole[index_of(key)] || whole[index_of(key)] == k_unknown));
    } else {
      CHECK(stored[index_of(key)] == k_unknown);
    }
  }
}

TEST_CASE("an assembler's known errors are told by target") {
  const Target target = parse_target("gfx1250");
  CHECK(is_known_false_instruction(target, "V_WMMA_F32_16X16X16_F16_E64"));
  CHECK(is_known_false_instruction(target, "v_wmma_f32_16x16x16_f16"));
  CHECK(is_known_false_instruction(target, "v_swmmac_f32_16x16x32_f16"));
  CHECK_FALSE(is_known_false_instruction(target, "v_wmma_f32_16x16x32_f16"));
  CHECK_FALSE(is_known_false_instruction(parse_target("gfx1200"), "v_wmma_f32_16x16x16_f16"));
}

TEST_CASE("a slip in a mnemonic is told from a newer name and from nonsense") {
  CHECK(is_listed_mnemonic("v_wmma_f64_16x16x4_f64"));
  CHECK(is_listed_mnemonic("V_ADD_F32_E64"));
  CHECK(nearest_mnemonic("v_fmac_f61") == "v_fmac_f16");
  CHECK(nearest_mnemonic("v_mfma_f32_16x16x8_fx32") == "v_mfma_f32_16x16x8_xf32");
  CHECK(nearest_mnemonic("v_wmma_f32_16x61x16_f16") == "v_wmma_f32_16x16x16_f16");
  CHECK(nearest_mnemonic("s_wait_loadcn") == "s_wait_loadcnt");
  CHECK(nearest_mnemonic("v_add_f32_e46") == "v_add_f32");
  for (const char* name : {"v_bogus", "s_foo", "v_fmac_f16", "v_wmma_f32_16x16x256_f16",
                           "v_mfma_f32_16x16x64_f16", "s_fmac_f64", ""}) {
    CAPTURE(name);
    CHECK(nearest_mnemonic(name).empty());
  }
}

TEST_CASE("a mistyped key is an error with a suggestion") {
  CHECK(find_key("asmCaps.HasMFMA") == &section_key(key_named("HasMFMA")));
  CHECK(find_key("bare.HasMFMA") == nullptr);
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
  Verdict verdict{false, {{2, true, "a: 1:b"}}, {}};
  verdict.encodings.add({1, "01 05"});
  const std::string text = verdict.encoded();
  CHECK(Verdict::decode(text).diagnostics == verdict.diagnostics);
  Strings bytes;
  Verdict::decode(text).encodings.for_each(
      [&](const Encoding& each) { bytes.emplace_back(each.bytes); });
  CHECK(bytes == Strings{"01 05"});
  CHECK_THROWS_AS(Verdict::decode(text.substr(0, text.size() - 1)), Error);
}
