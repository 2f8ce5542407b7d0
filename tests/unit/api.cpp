#include <caps/caps.hpp>
#include <doctest/doctest.h>

namespace {

template <typename Action> caps_status status_of(Action action) {
  try {
    action();
  } catch (const caps::Error& error) {
    return error.status();
  }
  return CAPS_OK;
}

} // namespace

TEST_CASE("keys have three outcomes") {
  const caps::Toolchain toolchain("", CAPS_NO_CACHE);
  const caps::Target target = toolchain.target("12.5.0");
  CHECK(target.name() == "gfx1250");
  CHECK(target["HasWMMA"] == 1);
  CHECK(target["asmCaps.HasMFMA"] == 0);
  CHECK_FALSE(target.find("MaxVmcnt").has_value());
  CHECK(status_of([&] { (void)target["MaxVmcnt"]; }) == CAPS_ABSENT);
  CHECK(status_of([&] { (void)target.find("HasWMA"); }) == CAPS_BAD_INPUT);
  CHECK(status_of([&] { (void)toolchain.target("gfx700")["archCaps.DeviceLDS"]; }) ==
        CAPS_NOT_KNOWN);
  CHECK(status_of([] { (void)caps::Toolchain("/no/such/clang"); }) == CAPS_NO_TOOLCHAIN);
}

TEST_CASE("a target outlives the toolchain object that gave it") {
  const caps::Target target = caps::Toolchain("", CAPS_NO_CACHE).target("gfx942");
  CHECK(target["HasMFMA"] == 1);
}

TEST_CASE("each operation reaches C++") {
  const caps::Toolchain toolchain("", CAPS_NO_CACHE);
  CHECK(toolchain.try_assemble("gfx1100", "v_add_co_u32 v0, vcc, v1, v2", 64));
  CHECK_FALSE(toolchain.try_assemble("gfx1100", "v_add_co_u32 v0, vcc, v1, v2"));
  CHECK(toolchain.has("gfx1100", "v_fmac_f16"));
  CHECK_FALSE(toolchain.has("gfx1100,gfx942", "v_fmac_f16"));
  CHECK(toolchain.targets("gfx900 gfx942", "HasMFMA") == std::vector<std::string>{"gfx942"});
  CHECK(toolchain.show("gfx942 gfx90a")["targets"].names().at(0) == "gfx90a");
  CHECK(toolchain.explain("gfx942", "HasMFMA")["probes"].size() == 2);
  CHECK(toolchain.matrix(toolchain.target("gfx942"), "xf32").at(0)["k"].integer() == 8);
  CHECK(toolchain.spell("gfx942", "ds_load_b32 v0, v1")["text"].string() == "ds_read_b32 v0, v1");
  CHECK(toolchain.call("Isa", R"({"targets": "gfx942", "patterns": "s_no?"})")["targets"].json() ==
        R"({"gfx942":["s_nop"]})");
  const caps::Value verdicts =
      toolchain.assemble("gfx90a", {"v_add_f32 v0, v1, v2"}, 0, CAPS_VERIFY)["targets"]["gfx90a"];
  CHECK(verdicts[0]["encodings"][0]["bytes"].string() == "01 05 00 02");
  CHECK(caps::occupancy("GFX942", {128}).waves_per_simd == 4);
  CHECK(caps::devices("/usr")["devices"].size() == 0);
}

TEST_CASE("a missing part of a result is never read as 0") {
  const caps::Value result = caps::Toolchain("", CAPS_NO_CACHE).show("gfx942");
  CHECK(result["targets"]["gfx90a"]["asmCaps"].is_null());
  CHECK(status_of([&] { (void)result["targets"]["gfx90a"]["asmCaps"].integer(); }) ==
        CAPS_BAD_INPUT);
}

TEST_CASE("a partial result comes with its status") {
  const caps::Toolchain toolchain("", CAPS_NO_CACHE);
  const std::vector<const char*> lines{"s_nop 0", "s_mov_b32 s0, (1<<63)/-1"};
  caps_value* result = nullptr;
  CHECK(caps_assemble(toolchain.handle(), "gfx942", lines.data(), 2, 0, 0, &result) ==
        CAPS_TOOLCHAIN_FAILED);
  const caps_value* verdicts = caps_value_item(caps_value_member(result, "targets"), 0);
  CHECK(caps_value_type(caps_value_member(caps_value_item(verdicts, 0), "accepted")) ==
        CAPS_BOOLEAN);
  CHECK(caps_value_type(caps_value_member(caps_value_item(verdicts, 1), "accepted")) == CAPS_NULL);
  caps_value_free(result);
}

TEST_CASE("null pointers and unknown names are errors, not crashes") {
  int64_t value = 0;
  caps_value* result = nullptr;
  CHECK(caps_open(nullptr, 0, nullptr) == CAPS_BAD_INPUT);
  CHECK(caps_get(nullptr, "HasMFMA", &value) == CAPS_BAD_INPUT);
  CHECK(std::string(caps_last_error()) == "the argument 'target' is NULL");
  CHECK(caps_show(nullptr, nullptr, &result) == CAPS_BAD_INPUT);
  CHECK(caps_call(nullptr, "Frobnicate", nullptr, &result) == CAPS_BAD_INPUT);
  CHECK(caps_call(nullptr, "Show", R"({"target": "gfx942"})", &result) == CAPS_BAD_INPUT);
  CHECK(caps_call(nullptr, "Show", "{", &result) == CAPS_BAD_INPUT);
  CHECK(result == nullptr);
  CHECK(caps_is_current(nullptr) == 0);
  caps_close(nullptr);
}

TEST_CASE("C++ keeps the answers that succeeded") {
  const caps::Toolchain toolchain("", CAPS_NO_CACHE);
  try {
    (void)toolchain.assemble("gfx942,gfx940", {"s_nop 0"});
    FAIL("it did not throw");
  } catch (const caps::Error& error) {
    CHECK(error.status() == CAPS_UNSUPPORTED_TARGET);
    CHECK(error.result()["targets"]["gfx942"][0]["accepted"].boolean());
  }
  const auto result = toolchain.verdicts("gfx942", {"v_bogus", "s_mov_b32 s0, (1<<63)/-1"});
  CHECK(status_of([&] { (void)result.value(); }) == CAPS_TOOLCHAIN_FAILED);
  const auto answered = result.partial().value_or(caps::results::AssembleResult());
  CHECK(answered.targets.at("gfx942").at(0).accepted == caps::Answer::no);
  CHECK(answered.targets.at("gfx942").at(1).accepted == caps::Answer::not_known);
  CHECK_FALSE(toolchain.verdicts("gfx9010", {"s_nop 0"}).partial().has_value());
  CHECK(toolchain.accepts("gfx942", std::string("s_nop 0\0x", 9)).status() == CAPS_BAD_INPUT);
}

TEST_CASE("a struct is never filled from a value that lacks a member") {
  const caps::Value shown = caps::Toolchain("", CAPS_NO_CACHE).show("gfx942");
  CHECK(shown["toolchain"].as<caps::results::Toolchain>().value().kind == "libLLVM");
  CHECK(shown.as<caps::results::HasResult>().message() ==
        "the member targets is missing or has another type");
}

TEST_CASE("the list of keys is what caps_get takes") {
  const caps::Target target = caps::Toolchain("", CAPS_NO_CACHE).target("gfx950");
  std::map<std::string, caps::Key> listed;
  for (const caps::Key& key : caps::keys()) {
    const auto qualified = target.get(std::string(key.section) + "." + key.name);
    CHECK(qualified.status() != CAPS_BAD_INPUT);
    CHECK((key.bare_meaning != nullptr || target.get(key.name).partial() == qualified.partial()));
    CHECK(std::string(key.meaning).back() == '.');
    listed.emplace(key.name, key);
  }
  CHECK(listed.size() == caps_key_count());
  CHECK(std::string(listed.at("HasFP8_OCP").section) == "archCaps");
  CHECK(listed.at("HasFP8_OCP").bare_meaning != nullptr);
  CHECK(listed.at("HasFP8_OCP").caveat != nullptr);
  CHECK(listed.at("HasMFMA").caveat == nullptr);
  CHECK(listed.at("ldsBanks").bare_meaning == nullptr);
  CHECK(caps_key_at(caps_key_count(), &listed.at("HasMFMA")) == CAPS_BAD_INPUT);
}

TEST_CASE("a struct that the library fills may be smaller or larger than its own") {
  caps_key_info older{offsetof(caps_key_info, meaning), nullptr, nullptr, "untouched", nullptr};
  REQUIRE(caps_key_at(0, &older) == CAPS_OK);
  CHECK(std::string(older.section) == caps::keys().at(0).section);
  CHECK(std::string(older.meaning) == "untouched");

  struct {
    caps_key_info known;
    const char* added;
  } newer{{sizeof(newer)}, "stale"};
  REQUIRE(caps_key_at(0, &newer.known) == CAPS_OK);
  CHECK(std::string(newer.known.name) == older.name);
  CHECK(newer.known.size == sizeof(newer));
  CHECK(newer.added == nullptr);
}

TEST_CASE("options may be smaller or larger than the library's own") {
  const auto status_of_cache = [](const caps_options& options) {
    caps_toolchain* toolchain = nullptr;
    if (const caps_status status = caps_open_with(nullptr, &options, &toolchain)) {
      return std::string(caps_status_name(status)) + ": " + caps_last_error();
    }
    const auto cache = caps::Value::of([&](auto result) {
      return caps_call(toolchain, "Cache", R"({"action": "stats"})", result);
    });
    caps_close(toolchain);
    return cache.message();
  };
  const char* unreadable = reinterpret_cast<const char*>(1); // NOLINT(performance-no-int-to-ptr)
  CHECK(status_of_cache({offsetof(caps_options, cache_dir), CAPS_NO_CACHE, 0, unreadable,
                         unreadable}) == "the cache is turned off");

  struct {
    caps_options known;
    uint64_t added;
  } newer{{sizeof(newer), CAPS_NO_CACHE}, 0};
  CHECK(status_of_cache(newer.known) == "the cache is turned off");
  newer.added = 1;
  CHECK(status_of_cache(newer.known) ==
        "BadInput: 'options' sets a member that this version of libcaps does not have");
  for (const size_t size : {size_t{0}, size_t{19}, SIZE_MAX - 7}) {
    CHECK(status_of_cache({size}).find("set it to the struct's sizeof") != std::string::npos);
  }
}
