#include <caps/caps.hpp>
#include <doctest/doctest.h>

TEST_CASE("a source takes the assembler's options in C++") {
  const caps::Toolchain toolchain("", CAPS_NO_CACHE);
  caps::Source source;
  source.text = "\tds_load_b32 v0, v[R] ; \"\\\n";
  source.defsyms = {"R=3"};
  source.features = {"+xnack"};
  const auto spelt = toolchain.spell_source("gfx90a", source).value();
  CHECK(spelt.text == "\tds_read_b32 v0, v[R] ; \"\\\n");

  source.text = spelt.text;
  const auto judged = toolchain.assemble_source("gfx90a", source, 0, CAPS_ENCODING).value();
  const auto& encodings = judged.targets.at("gfx90a").at(0).encodings;
  CHECK((encodings ? encodings->at(0).bytes : "") == "00 00 6c d8 03 00 00 00");

  source.text = ".include \"null\"\n";
  CHECK(toolchain.assemble_source("gfx90a", source).status() == CAPS_BAD_INPUT);
  source.include_dirs = {"/dev"};
  CHECK(toolchain.assemble_source("gfx90a", source).status() == CAPS_OK);
}
