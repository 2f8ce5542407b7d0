#include "devices/gpu_reports.hpp"

#include "engine/job.hpp"
#include "engine/workers/launch.hpp"

#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

Json ask_library(const char* name, Strings variables) {
  for (const char* passed :
       {"CAPS_DRM_LIBRARY", "CAPS_HSA_LIBRARY", "LD_LIBRARY_PATH", "ROCM_PATH"}) {
    if (const std::string value = environment(passed); !value.empty()) {
      variables.push_back(fmt::format("{}={}", passed, value));
    }
  }
  const auto worker = launch_worker({name}, variables);
  std::string report;
  const Duration limit = time_limit();
  const Transfer state = Channel(worker->socket()).receive(report, Clock::now() + limit);
  if (state == Transfer::done) {
    return parse_json(report, "the worker's report");
  }
  const std::string ending = state == Transfer::closed
                                 ? worker->stop()
                                 : fmt::format("timed out: no answer in {} ms", limit.count());
  return {{"unavailable", fmt::format("{} {}", name, ending)}, {"failed", true}};
}

} // namespace

Json ask_libdrm() { return ask_library("libdrm", {}); }

Json ask_runtime(const Environment& environment) {
  Strings variables;
  for (const auto& [name, value] : environment) {
    // An empty override hides every GPU from older runtimes.
    if (!value.empty() || !name.starts_with("HSA_OVERRIDE")) {
      variables.push_back(fmt::format("{}={}", name, value));
    }
  }
  return ask_library("hsa-runtime", variables);
}

Json runtime_disagreements(const Json& devices, const Json& runtime_gpus) {
  Json found = Json::array();
  const auto compare = [&](const Json& node, const char* fact, const Json& kfd, const Json& hsa) {
    if (kfd != hsa) {
      found.push_back({{"node", node}, {"fact", fact}, {"topology", kfd}, {"runtime", hsa}});
    }
  };
  compare(nullptr, "gpuCount", devices.size(), runtime_gpus.size());
  // Both lists are in the runtime's order; its own node numbers skip the nodes that it cannot use.
  for (size_t index = 0; index < std::min(devices.size(), runtime_gpus.size()); ++index) {
    for (const char* fact : {"effectiveTarget", "computeUnits", "waveSize", "pci"}) {
      compare(devices[index].at("node"), fact, member(devices[index], fact),
              member(runtime_gpus[index], fact));
    }
  }
  return found;
}

} // namespace libcaps
