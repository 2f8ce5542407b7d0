// The library is a quiet guest in its host.
#include <atomic>
#include <caps/caps.hpp>
#include <csignal>
#include <doctest/doctest.h>
#include <filesystem>
#include <fstream>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace {

auto open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

bool judges_rightly(const caps::Toolchain& toolchain, int number) {
  const std::string line =
      "s_mov_b32 s" + std::to_string(number % 128) + ", " + std::to_string(number);
  return toolchain.try_assemble("gfx942", line) == (number % 128 < 102);
}

struct PrivateCache {
  PrivateCache() {
    REQUIRE(mkdtemp(folder.data()) != nullptr);
    setenv("CAPS_CACHE_DIR", folder.c_str(), 1);
    setenv("CAPS_SOCKET", "none", 1);
  }
  ~PrivateCache() {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }

  std::string folder = std::filesystem::temp_directory_path() / "libcaps-test-XXXXXX";
};

} // namespace

TEST_CASE_FIXTURE(PrivateCache, "it leaves no library, handler, descriptor or child") {
  const auto descriptors = open_descriptors();
  std::vector<void (*)(int)> handlers;
  for (int number = 1; number < SIGRTMIN; ++number) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    handlers.push_back(action.sa_handler);
  }
  {
    const caps::Toolchain toolchain;
    CHECK(toolchain.target("gfx942")["HasMFMA"] == 1);
    std::ifstream maps("/proc/self/maps");
    CHECK(std::string(std::istreambuf_iterator<char>(maps), {}).find("libLLVM") ==
          std::string::npos);
  }
  CHECK(open_descriptors() == descriptors);
  CHECK(waitpid(-1, nullptr, WNOHANG) == -1);
  for (int number = 1; number < SIGRTMIN; ++number) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    CHECK((action.sa_handler == handlers[number - 1]));
  }
}

TEST_CASE_FIXTURE(PrivateCache, "it works in a host that ignores SIGCHLD") {
  const auto before = signal(SIGCHLD, SIG_IGN);
  for (const char* name : {"", "llvm-mc-22"}) {
    const caps::Toolchain toolchain(name);
    CHECK(judges_rightly(toolchain, 110));
    CHECK_THROWS_AS((void)toolchain.try_assemble("gfx942", "s_mov_b32 s0, (1<<63)/-1"),
                    caps::Error);
    CHECK(judges_rightly(toolchain, 1));
  }
  (void)signal(SIGCHLD, before);
}

TEST_CASE_FIXTURE(PrivateCache, "threads share a handle") {
  const caps::Toolchain toolchain;
  std::atomic<int> right = 0;
  std::vector<std::thread> threads;
  threads.reserve(8);
  for (int thread = 0; thread < 8; ++thread) {
    threads.emplace_back([&, thread] {
      for (int number = 0; number < 40; ++number) {
        const bool is_right =
            judges_rightly(toolchain, (number * 5) + (thread % 3)) &&
            toolchain.target(thread % 2 == 0 ? "gfx942" : "gfx90a")["HasMFMA"] == 1;
        right += is_right ? 1 : 0;
      }
    });
  }
  for (std::thread& thread : threads) {
    thread.join();
  }
  CHECK(right == 320);
}

// A sanitizer's own allocator may be locked at the moment of a fork.
TEST_CASE_FIXTURE(PrivateCache, "a child of a busy host uses the same handle" *
                                    doctest::test_suite("unsanitized")) {
  const caps::Toolchain toolchain;
  std::atomic<bool> is_done = false;
  std::atomic<bool> parent_is_right = true;
  std::thread busy([&] {
    for (int number = 1000; !is_done; ++number) {
      parent_is_right = parent_is_right && judges_rightly(toolchain, number);
    }
  });
  for (int number = 95; number < 110; ++number) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(30);
      const bool is_right = judges_rightly(toolchain, number);
      caps_close(toolchain.handle());
      _exit(is_right ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
  }
  is_done = true;
  busy.join();
  CHECK(parent_is_right);
}

TEST_CASE_FIXTURE(PrivateCache, "options take the place of variables") {
  caps::Options options;
  options.cache_dir = folder + "/chosen";
  options.socket = folder + "/chosen.sock";
  const caps::Toolchain toolchain("", options);
  CHECK(judges_rightly(toolchain, 1));
  const caps::Value status = toolchain.call("Status");
  CHECK(status["socket"].string() == options.socket);
  CHECK(status["cache"]["answers"].integer() > 0);
  CHECK(std::filesystem::directory_iterator(folder)->path() == options.cache_dir);
  CHECK(status["toolchain"].string() == toolchain.path());

  options.timeout = std::chrono::milliseconds(1);
  CHECK(caps::Toolchain("clang-22", options).accepts("gfx942", "s_nop 0").status() == CAPS_TIMEOUT);
  options.timeout = std::chrono::milliseconds(-1);
  CHECK(caps::Toolchain::open("", options).status() == CAPS_BAD_INPUT);
}
