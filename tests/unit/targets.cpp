#include "catalogue/products.hpp"
#include "catalogue/target.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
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
      {"hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+", "gfx90a:xnack+"},
      {"hcc-amdgcn-amd-amdhsa-gfx906", "gfx906"},
      {"openmp-amdgcn-amd-amdhsa-unknown-gfx11-generic", "gfx11-generic"},
      {"amdgpu9.0a-amd-amdhsa", "gfx90a"},
      {"amdgpu9.4-amd-amdhsa", "gfx9-4-generic"},
      {"amdgpu10-amd-amdhsa", "gfx10-1-generic"},
      {"amdgpu12.50s", "gfx1250-strict"},
      {"amdgpu8-amd-amdhsa--gfx803", "gfx803"},
      {"hip-amdgpu9.4-amd-amdhsa--gfx942:xnack-", "gfx942:xnack-"},
      {"gfx906:sram-ecc+:xnack-", "gfx906:sramecc+:xnack-"},
      {"amdgcn-amd-amdhsa--gfx906+xnack+sram-ecc", "gfx906:sramecc+:xnack+"},
      {"mi300x:xnack+", "gfx942:xnack+"},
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

TEST_CASE("a product is its whole name, however much of the brand is typed") {
  CHECK(names_in_list("AMD Radeon(TM) RX 7900 XTX") == "gfx1100");
  CHECK(names_in_list("AMD Radeon (TM) 780M Graphics;rx7900xtx, w7700") ==
        "gfx1103 gfx1100 gfx1101");
  CHECK(names_in_list("RX 6800, RX 6800M, RX 6800S") == "gfx1030 gfx1031 gfx1032");
  CHECK(names_in_list("MI250 Instinct MI300A:xnack+ RX 7700 XT all") ==
        "gfx90a gfx942:xnack+ gfx1101 word");
  CHECK(names_in_list("RX 5600M;Pro 5600M;Radeon AI PRO R9700") == "gfx1010 gfx1011 gfx1201");
  CHECK(contains(refusal_of("Radeon 840M"), "gfx1152 or gfx1153"));
  CHECK(contains(refusal_of("5600M"), "gfx1010 or gfx1011"));
  CHECK(contains(refusal_of("Radeon HD 7700"), "'Radeon HD 7700' is not a target"));
  CHECK(contains(refusal_of("7700"), "is not a target"));
  CHECK(contains(refusal_of("MI301X"), "did you mean MI300X?"));
  for (const Processor& processor : k_processors) {
    for (const std::string_view product : products_of(processor)) {
      CAPTURE(product);
      CHECK(
          (processors_of_product(product).size() > 1 || names_in_list(product) == processor.name));
    }
  }
}

TEST_CASE("a target is told from a path and from a toolchain") {
  for (const char* text : {"gfx942", "gfx94", "9.4.2", "MI300X", "Radeon 840M", "gfx110X-all"}) {
    CHECK_MESSAGE(looks_like_target(text), text);
  }
  for (const char* text : {"gfx942.json", "./gfx942", "clang-22", "19.1.7", "hipcc", "",
                           "amdgpu9.42-amd-amdhsa-clang"}) {
    CHECK_FALSE_MESSAGE(looks_like_target(text), text);
  }
}

TEST_CASE("what is not a target is refused with the cause") {
  CHECK(contains(refusal_of("gfx9010"), "did you mean gfx90a?"));
  CHECK(contains(refusal_of("gfx1030:xnack-"), "gfx1030 has no xnack"));
  CHECK(contains(refusal_of("gfx90a:xnack+:xnack-"), "both on and off"));
  CHECK(contains(refusal_of("gfx90a:xnack"), "is not xnack+"));
  CHECK(contains(refusal_of("hip-spirv64-amd-amdhsa--amdgcnspirv"), "SPIR-V"));
  CHECK(contains(refusal_of("gfx000"), "the CPU"));
  CHECK(contains(refusal_of("amdgcn-amd-amdhsa"), "names no processor"));
  CHECK(contains(refusal_of("amdgpu9-amd-amdhsa--gfx942"), "not a processor of"));
  CHECK(contains(refusal_of("9.4"), "is not a target"));
  CHECK(contains(refusal_of("[9, 0, 16]"), "is not a target"));
  CHECK(contains(refusal_of(" ,; "), "no target was named"));
  CHECK(contains(refusal_of(std::string(70000, 'x')), "at most"));
}

TEST_CASE("a list of offload targets is refused just where clang refuses it") {
  Strings ids;
  for (const char* sramecc : {"", ":sramecc+", ":sramecc-"}) {
    for (const char* xnack : {"", ":xnack+", ":xnack-"}) {
      ids.push_back(fmt::format("gfx90a{}{}", sramecc, xnack));
    }
  }
  // Every list of two of these, and every fourth list of three.
  for (unsigned chosen = 0, seen = 0; chosen < 1U << ids.size(); ++chosen) {
    if (std::popcount(chosen) != 2 && (std::popcount(chosen) != 3 || ++seen % 4 != 0)) {
      continue;
    }
    std::vector<Target> targets{parse_target("gfx900:xnack-")};
    std::string command = "clang-22 -x hip -nogpulib -nogpuinc -### -c /dev/null 2>/dev/null";
    for (size_t index = 0; index < ids.size(); ++index) {
      if ((chosen >> index) % 2 == 1) {
        targets.insert(targets.begin(), parse_target(ids[index]));
      }
    }
    for (const Target& target : targets) {
      command += " --offload-arch=" + target.name();
    }
    CAPTURE(command);
    if (std::system(command.c_str()) == 0) { // NOLINT(bugprone-command-processor)
      CHECK_NOTHROW(check_offload_list(targets));
    } else {
      CHECK_THROWS_AS(check_offload_list(targets), Error);
    }
  }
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
