#include "devices/gpu_reports.hpp"

#include "engine/job.hpp"
#include "engine/workers/launch.hpp"
#include "model/json.hpp"

#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

template <typename Report>
Partial<Report> ask_library(const char* name, const Strings& variables, Duration limit) {
  Partial<Report> report;
  try {
    const std::string reply = run_worker_task(name, variables, limit);
    report.value = from_json<Report>(parse_json(reply, "the worker's report"));
  } catch (const Error& error) {
    if (error.status() != CAPS_SYSTEM_ERROR) {
      throw;
    }
    report.value.unavailable = error.what();
    report.errors.push_back(error);
  }
  return report;
}

template <typename T> Scalar scalar_or_null(const std::optional<T>& value) {
  return value ? Scalar(*value) : Scalar();
}

} // namespace

std::string run_worker_task(const std::string& task, Strings variables, Duration limit,
                            std::string_view request) {
  for (const char* passed :
       {"CAPS_DRM_LIBRARY", "CAPS_HSA_LIBRARY", "LD_LIBRARY_PATH", "ROCM_PATH"}) {
    if (const std::string value = environment(passed); !value.empty()) {
      variables.push_back(fmt::format("{}={}", passed, value));
    }
  }
  const auto worker = launch_worker({task}, variables);
  const Deadline deadline = Clock::now() + limit;
  Channel channel(worker->socket());
  std::string reply;
  Transfer state = request.empty() ? Transfer::done : channel.send(request, deadline);
  if (state == Transfer::done) {
    state = channel.receive(reply, deadline);
  }
  if (state == Transfer::closed) {
    throw Error(CAPS_SYSTEM_ERROR, "{} {}", task, worker->stop());
  }
  if (state != Transfer::done) {
    throw Error(CAPS_SYSTEM_ERROR, "{} timed out: no answer in {} ms", task, limit.count());
  }
  return reply;
}

Partial<api::DrmReport> ask_libdrm(Duration limit) {
  return ask_library<api::DrmReport>("libdrm", {}, limit);
}

Partial<api::RuntimeReport> ask_runtime(const Environment& environment, Duration limit) {
  Strings variables;
  for (const auto& [name, value] : environment) {
    // An empty override hides every GPU from older runtimes.
    if (!value.empty() || !name.starts_with("HSA_OVERRIDE")) {
      variables.push_back(fmt::format("{}={}", name, value));
    }
  }
  return ask_library<api::RuntimeReport>("hsa-runtime", variables, limit);
}

std::vector<api::RuntimeDisagreement> runtime_disagreements(std::span<const api::Device> devices,
                                                            std::span<const api::RuntimeGpu> gpus) {
  std::vector<api::RuntimeDisagreement> found;
  const auto compare = [&](api::RuntimeDisagreement fact) {
    if (fact.topology != fact.runtime) {
      found.push_back(std::move(fact));
    }
  };
  compare({std::nullopt, "gpuCount", std::ssize(devices), std::ssize(gpus)});
  for (size_t index = 0; index < std::min(devices.size(), gpus.size()); ++index) {
    const api::Device& device = devices[index];
    const api::RuntimeGpu& gpu = gpus[index];
    const int64_t node = device.node;
    compare(
        {node, "effectiveTarget", scalar_or_null(device.effective_target), gpu.effective_target});
    compare({node, "computeUnits", scalar_or_null(device.compute_units), gpu.compute_units});
    compare({node, "waveSize", scalar_or_null(device.wave_size), gpu.wave_size});
    compare({node, "pci", scalar_or_null(device.pci), gpu.pci});
  }
  return found;
}

} // namespace libcaps
