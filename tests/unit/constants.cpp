// Holds the constants that are derived from a toolchain to the catalogue's.
#include "engine/workers/dispatch.hpp"

#include <algorithm>
#include <doctest/doctest.h>

using namespace libcaps;

namespace {

class Deriver {
public:
  explicit Deriver(const std::string& path) : m_toolchain(identify_toolchain(path)) {
    m_description = Description::decode(ask({}));
  }

  [[nodiscard]] const Description& description() const { return m_description; }

  Constants derive(const std::string& processor) {
    return decode_constants(ask({Question::Kind::constants, processor}));
  }

private:
  std::string ask(const Question& question) {
    const std::array questions{&question};
    return dispatch(m_pool, m_toolchain, m_description, questions, std::chrono::seconds(60))[0]
        .value();
  }

  WorkerPool m_pool;
  Toolchain m_toolchain;
  Description m_description;
};

Value catalogued(const std::string& name, const Processor& entry) {
  if (name == "xnack" || name == "sramecc") {
    return (name == "xnack" ? entry.has_xnack : entry.has_sramecc) ? 1 : 0;
  }
  return table_value(key_named(name), &entry);
}

} // namespace

// tests/test_worker.py runs this with each toolchain, and checks what it derived.
TEST_CASE("derived constants equal the catalogue's" * doctest::skip()) {
  Deriver deriver(environment("TOOLCHAIN"));
  const std::string wanted = environment("PROCESSORS");
  for (const std::string& processor : deriver.description().targets) {
    const Processor* entry = find_processor(processor);
    const auto names_it = [&](std::string_view glob) { return matches_glob(glob, processor); };
    if (entry == nullptr || std::ranges::none_of(split(wanted, " "), names_it)) {
      continue;
    }
    std::string line = processor;
    for (const auto& [name, value] : deriver.derive(processor)) {
      INFO(processor, " ", name);
      if (const Value expected = catalogued(name, *entry); expected != k_unknown) {
        CHECK(value.value_or(k_absent) == expected);
      }
      line += " " + name;
    }
    fmt::print("{}\n", line);
  }
}

TEST_CASE("a toolchain gives no constants for a processor that it does not know") {
  CHECK_THROWS_AS(Deriver("/usr/bin/llvm-mc-19").derive("gfx1250"), Error);
}

TEST_CASE("constants are asked of a bare processor, which the catalogue may lack") {
  CHECK(Question::from_key("c-gfx1999 ").kind == Question::Kind::constants);
  CHECK(Question::from_key("lwgfx1999 s_nop 0").wave64);
  for (const char* key : {"c-gfx942:xnack+ ", "cwgfx1100 ", "c-gfx942 text"}) {
    CHECK_THROWS_AS(Question::from_key(key), Error);
  }
}

TEST_CASE("constants keep their values as text") {
  const Constants constants{{"hasWave64", 0}, {"vgprsPerSimdWave64", std::nullopt}};
  CHECK(decode_constants(encode_constants(constants)) == constants);
  CHECK_THROWS_AS(decode_constants("wavesPerSimd many\n"), Error);
}
