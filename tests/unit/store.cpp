#include "engine/store/store.hpp"

#include "support/scratch.hpp"

#include <doctest/doctest.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace libcaps;

namespace {

struct StoreFixture {
  void put(const std::string& scope, const std::string& key, const std::string& answer) {
    Entry entry{key, answer};
    store.write(scope, std::array{&entry});
  }

  std::string got(const std::string& scope, const std::string& key) {
    Entry entry{key, {}};
    store.read(scope, std::array{&entry});
    return entry.answer.value_or("miss");
  }

  void alter(const char* sql) const { Database(folder.path() + "/caps.db").execute(sql); }

  ScratchFolder folder{temporary_folder()};
  Store store{folder.path(), 200'000};
};

} // namespace

TEST_CASE_FIXTURE(StoreFixture, "an answer is found only under its scope and question") {
  put("a", "it's", std::string("x\0y", 3));
  CHECK(got("a", "it's") == std::string("x\0y", 3));
  CHECK(got("b", "it's") == "miss");
  CHECK(got("a", "it") == "miss");
}

TEST_CASE_FIXTURE(StoreFixture, "a damaged row is a miss") {
  put("a", "q", "yes");
  alter("UPDATE answers SET answer = 'no'");
  CHECK(got("a", "q") == "miss");
}

TEST_CASE_FIXTURE(StoreFixture, "the least recently used answers go first") {
  const std::string large(10'000, 'x');
  for (int number = 0; number < 12; ++number) {
    put("old", std::to_string(number), large);
  }
  alter("UPDATE answers SET used = used - 3600000");
  CHECK(got("old", "0") == large);
  for (int number = 0; number < 10; ++number) {
    put("new", std::to_string(number), large);
  }
  CHECK(store.report().bytes <= 200'000);
  CHECK(got("old", "0") == large);
  for (int number = 0; number < 10; ++number) {
    CHECK(got("new", std::to_string(number)) == large);
  }
  CHECK(store.report().answers < 22);
}

TEST_CASE_FIXTURE(StoreFixture, "its files are private") {
  put("a", "q", "yes");
  store.count({.hits = 1});
  CHECK(list_folder(folder.path()).size() == 4);
  for (const std::string& name : list_folder(folder.path())) {
    struct stat status{};
    REQUIRE(stat(fmt::format("{}/{}", folder.path(), name).c_str(), &status) == 0);
    CHECK((status.st_mode & ALLPERMS) == 0600);
  }
}

TEST_CASE_FIXTURE(StoreFixture, "an open store follows its folder's removal") {
  put("a", "q", "yes");
  remove_tree(folder.path());
  CHECK(got("a", "q") == "miss");
  put("a", "q", "again");
  CHECK(got("a", "q") == "again");
}

TEST_CASE_FIXTURE(StoreFixture, "an open store survives having its files cut") {
  put("a", "q", "yes");
  for (const std::string& name : list_folder(folder.path())) {
    REQUIRE(truncate(fmt::format("{}/{}", folder.path(), name).c_str(), 0) == 0);
  }
  CHECK(got("a", "q") == "miss");
  put("a", "q", "again");
  CHECK(got("a", "q") == "again");
}

TEST_CASE_FIXTURE(StoreFixture, "an open store leaves alone what a newer version has made of it") {
  put("a", "q", "yes");
  alter("ALTER TABLE answers RENAME TO newer; PRAGMA user_version = 2");
  put("a", "r", "no");
  CHECK(got("a", "q") == "miss");
  CHECK(Database(folder.path() + "/caps.db").number("SELECT count(*) FROM newer") == 1);
}

TEST_CASE("sizes have units") {
  CHECK(parse_size("64M", "x") == 64U << 20);
  CHECK(parse_size("2 kib", "x") == 2048);
  CHECK_THROWS_AS(parse_size("-1", "x"), Error);
  CHECK_THROWS_AS(parse_size("99999999999999G", "x"), Error);
}
