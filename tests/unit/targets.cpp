#include "catalogue/target.hpp"

#include <algorithm>
#include <doctest/doctest.h>

using namespace libcaps;

namespace {

std::string refusal_of(std::string_view text) {
  try {
    parse_target_list(text);
  } catch (const Error& error) {
    return error.status() == CAPS_BAD_INPUT ? error.what() : "another status";
  }
  return "no refusal";
}

std::string names_in_list(std::string_view text) {
  Strings names;
  for (const TargetItem& item : parse_target_list(text)) {
    if (const Family* family = std::get_if<Family>(&item)) {
      std::ranges::transform(family->members, std::back_inserter(names), &Target::name);
      continue;
    }
    names.push_back(std::holds_alternative<Target>(item) ? std::get<Target>(item).name() : "word");
  }
  return join(names, " ");
}

} // namespace

TEST_CASE("every spelling of a target has one canonical name") {
  const std::vector<std::pair<const char*, const char*>> spellings{
      {"gfx942", "gfx942"},
      {" GFX942\r\n", "gfx942"},
      {"gfx90a:xnack-:sramecc+", "gfx90a:sramecc+:xnack-"},
      {"gfx90a-xnack-", "gfx90a:xnack-"},
      {"gfx90a-sramecc+-xnack-", "gfx90a:sramecc+:xnack-"},
      {"amdgcn-amd-amdhsa--gfx942:xnack+", "gfx942:xnack+"},
      {"9.4.2", "gfx942"},
      {"[9, 0, 10]", "gfx90a"},
      {"(12,5,0)", "gfx1250"},
      {"GFX1250-strict:sramecc+", "gfx1250-strict:sramecc+"},
      {"gfx1410:xnack-", "gfx1410:xnack-"},
      {"gfx11-generic", "gfx11-generic"},
      {"gfx9-4-generic:xnack+", "gfx9-4-generic:xnack+"}};
  for (const auto& spelling : spellings) {
    CHECK(parse_target(spelling.first).name() == spelling.second);
  }
}

TEST_CASE("lists take any separator, and expand families") {
  CHECK(names_in_list("gfx942;;[9, 0, 10], ,\tall") == "gfx942 gfx90a word");
  CHECK(names_in_list("gfx125X-all gfx90a-dcgpu") == "gfx1250 gfx1251 gfx90a");
  CHECK(names_in_list("GFX110x-ALL") == "gfx1100 gfx1101 gfx1102 gfx1103");
}

TEST_CASE("what is not a target is refused with the cause") {
  CHECK(contains(refusal_of("gfx9010"), "did you mean gfx90a?"));
  CHECK(contains(refusal_of("gfx1030:xnack-"), "gfx1030 has no xnack"));
  CHECK(contains(refusal_of("gfx90a:xnack+:xnack-"), "both on and off"));
  CHECK(contains(refusal_of("gfx90a:xnack"), "is not xnack+"));
  CHECK(contains(refusal_of("9.4"), "is not a target"));
  CHECK(contains(refusal_of("[9, 0, 16]"), "is not a target"));
  CHECK(contains(refusal_of(" ,; "), "no target was named"));
  CHECK(contains(refusal_of(std::string(70000, 'x')), "at most"));
}

TEST_CASE("a wave size must be one that the target has") {
  CHECK(parse_target("gfx942").wave(0) == 64);
  CHECK(parse_target("gfx1100").wave(0) == 32);
  CHECK(parse_target("gfx1100").wave(64) == 64);
  CHECK_THROWS_WITH((void)parse_target("gfx942").wave(32), "gfx942 has no wave size 32");
  CHECK_THROWS_WITH((void)parse_target("gfx1250").wave(64), "gfx1250 has no wave size 64");
}

TEST_CASE("targets sort by generation") {
  CHECK(precedes("gfx90a", "gfx942"));
  CHECK(precedes("gfx950", "gfx1010"));
  CHECK_FALSE(precedes("gfx1100:xnack-", "gfx942"));
}
