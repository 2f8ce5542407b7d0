// Calls into the library from C and C++. The toolchain and the cache come from the environment.
#include <benchmark/benchmark.h>
#include <caps/caps.hpp>
#include <map>
#include <random>

namespace {

std::vector<std::string> key_names() {
  const caps::Value sections = caps::Toolchain().show("gfx942")["targets"]["gfx942"];
  std::vector<std::string> names;
  for (const caps::Value& section : sections.items()) {
    const std::vector<std::string> keys = section.names();
    names.insert(names.end(), keys.begin(), keys.end());
  }
  // These belong to a device, so their bare names are errors.
  std::erase(names, "CacheLineBytes");
  std::erase(names, "NumXCD");
  return names;
}

template <typename LookUp> void each_key(benchmark::State& state, LookUp look_up) {
  const std::vector<std::string> names = key_names();
  while (state.KeepRunningBatch(static_cast<int64_t>(names.size()))) {
    for (const std::string& name : names) {
      benchmark::DoNotOptimize(look_up(name));
    }
  }
}

void map_lookup(benchmark::State& state) {
  std::map<std::string, int> map;
  for (const std::string& name : key_names()) {
    map[name] = 1;
  }
  each_key(state, [&](const std::string& name) { return map.find(name)->second; });
}

void key_lookup(benchmark::State& state) {
  const caps::Target target = caps::Toolchain().target("gfx942");
  each_key(state, [&](const std::string& name) { return target[name]; });
}

void occupancy(benchmark::State& state) {
  caps_kernel kernel{0, 0, 40, 13000, 256, 0};
  caps_occupancy_result result{};
  while (state.KeepRunning()) {
    kernel.vgprs = (kernel.vgprs + 7) % 256;
    benchmark::DoNotOptimize(caps_occupancy("gfx1201", &kernel, &result));
  }
}

void try_assemble(benchmark::State& state, bool is_new) {
  const caps::Toolchain toolchain;
  std::random_device random;
  const auto judge = [&] {
    return toolchain.try_assemble("gfx90a",
                                  "v_mov_b32 v1, " + std::to_string(is_new ? random() : 1));
  };
  judge();
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(judge());
  }
}

void operation(benchmark::State& state) {
  const caps::Toolchain toolchain;
  const char* name = getenv("OPERATION");
  const char* arguments = getenv("ARGUMENTS");
  while (state.KeepRunning() && name != nullptr && arguments != nullptr) {
    benchmark::DoNotOptimize(toolchain.call(name, arguments));
  }
}

BENCHMARK(map_lookup);
BENCHMARK(key_lookup);
BENCHMARK(occupancy);
BENCHMARK_CAPTURE(try_assemble, new, true)->UseRealTime();
BENCHMARK_CAPTURE(try_assemble, cached, false);
BENCHMARK(operation)->UseRealTime();

} // namespace

BENCHMARK_MAIN();
