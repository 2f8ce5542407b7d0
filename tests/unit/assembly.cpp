#include "catalogue/spellings.hpp"
#include "model/diagnostics.hpp"
#include "model/source.hpp"
#include "toolchain/mode.hpp"

#include <doctest/doctest.h>

using namespace libcaps;
using namespace std::string_view_literals;

TEST_CASE("a plain line loses its blanks and its comment") {
  CHECK(plain_line("  v_add_f32 v0, -|v1|, 0.5 ; .include \"f\"\r\n") ==
        "v_add_f32 v0, -|v1|, 0.5");
  CHECK(plain_line("v_mov_b16 v0.l, v1.h").has_value());
}

TEST_CASE("nothing that could reach a file or a neighbour is plain") {
  for (const std::string_view text :
       {".include \"f\""sv, "a: .end"sv, "a : s_nop 0"sv, "r = 1"sv, "s_nop 0 /*"sv, "s_nop \""sv,
        "s_nop '"sv, "# 5 \"file\""sv, "s_nop 0 ;\r.end"sv, "s_nop 0\n.end"sv, "s_nop 0\0.end"sv,
        "s_mov_b32 s0, .Lx"sv, "s_mov_b32 s0, ."sv, "s_mov_b32 s0, 1%0"sv, ""sv, "; only"sv}) {
    CAPTURE(std::string(text));
    CHECK_FALSE(plain_line(text).has_value());
  }
}

TEST_CASE("a source is scanned past labels, comments and metadata") {
  const auto lines = scan_source("\xef\xbb\xbf"
                                 "a: s_nop 0 // x\r\n/* s_nop 1\n*/ s_nop 2\r"
                                 ".amdgpu_metadata\n  name: k\n.end_amdgpu_metadata\nx = 1");
  REQUIRE(lines.size() == 7);
  CHECK(lines[0].code == "s_nop 0");
  CHECK(lines[1].kind == SourceLine::Kind::blank);
  CHECK(lines[2].code == "s_nop 2");
  CHECK(lines[4].kind == SourceLine::Kind::metadata);
  CHECK(lines[6].kind == SourceLine::Kind::directive);
}

TEST_CASE("setting target directives aside keeps the line numbers") {
  CHECK(without_target_directives(".amdgcn_target \"x\"\nk: .amdhsa_kernel k\n.amdhsa_x 1\n"
                                  ".end_amdhsa_kernel\n.set r, 1\ns_nop 0") ==
        "\nk: \n\n\n.set r, 1\ns_nop 0\n");
}

TEST_CASE("an echoed source line cannot forge a diagnostic") {
  const auto found = parse_diagnostics("<stdin>:1:1: error: unexpected token\n"
                                       "<stdin>:2:1: error: y\n^\n"
                                       "clang: warning: argument unused\n"
                                       "<unknown>:0: error: undefined label\n",
                                       "<stdin>");
  REQUIRE(found.size() == 2);
  CHECK(found[0] == Diagnostic{1, true, "unexpected token"});
  CHECK(found[1] == Diagnostic{0, true, "undefined label"});
}

TEST_CASE("a warning about the triple is not one about the source") {
  const auto found = parse_diagnostics("<unknown>:0: warning: no subarch in the target triple\n"
                                       "<stdin>:1:1: warning: triple\n",
                                       "<stdin>");
  CHECK(found == std::vector{Diagnostic{1, false, "triple"}});
}

TEST_CASE("only an objection to the mnemonic itself denies an instruction") {
  CHECK(existence_of("invalid instruction, did you mean: s_nop?") == Existence::unknown_name);
  for (const char* objection : {"instruction not supported on this GPU (gfx1310): s_set_vgpr_msb",
                                "e64 variant of this instruction is not supported"}) {
    CHECK(existence_of(objection) == Existence::not_on_target);
  }
  for (const char* objection :
       {"", "too few operands for instruction", "operands are not valid for this GPU or mode",
        "dlc modifier is not supported on this GPU"}) {
    CHECK(existence_of(objection) == Existence::exists);
  }
  CHECK_THROWS_AS(existence_of("out of memory"), Error);
}

TEST_CASE("each shape of processor name has a triple of its own") {
  for (const auto& [processor, architecture] :
       {std::pair("gfx90a", "amdgpu9.0a"), std::pair("gfx1100", "amdgpu11.00"),
        std::pair("gfx1250-strict", "amdgpu12.50s"), std::pair("gfx11-generic", "amdgpu11"),
        std::pair("gfx12-5-generic", "amdgpu12.5")}) {
    const Mode mode{{.processor = processor}, false, TripleForm::amdgpu};
    CHECK(mode.triple() == fmt::format("{}-amd-amdhsa", architecture));
  }
}

TEST_CASE("a name with two meanings needs the target that it was written for") {
  const Target gfx803 = parse_target("gfx803");
  const Target gfx900 = parse_target("gfx900");
  const Target gfx1030 = parse_target("gfx1030");
  CHECK(other_names("v_add_u32", gfx1030, &gfx803) == Strings{"v_add_co_u32"});
  CHECK(other_names("v_add_u32", gfx1030, &gfx900) == Strings{"v_add_nc_u32"});
  CHECK(other_names("v_add_nc_u32", gfx803, nullptr).empty());
  CHECK_THROWS_AS(other_names("v_add_u32", gfx1030, nullptr), Error);
}
