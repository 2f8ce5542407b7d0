#include "gpu_libraries.hpp"

#include "devices/topology.hpp"
#include "engine/job.hpp"
#include "support/process.hpp"
#include "support/shared_library.hpp"

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <poll.h>
#include <thread>
#include <unistd.h>
#include <xf86drm.h>

namespace libcaps {
namespace {

constexpr uint16_t k_amd_vendor = 0x1002;

// The one that the variable names, else ROCm's, else the system's.
SharedLibrary load_gpu_library(const char* variable, const char* name) {
  std::string path = environment(variable);
  for (const std::string& prefix : {environment("ROCM_PATH"), std::string("/opt/rocm")}) {
    const std::string candidate = fmt::format("{}/lib/{}", prefix, name);
    if (path.empty() && !prefix.empty() && access(candidate.c_str(), R_OK) == 0) {
      path = candidate;
    }
  }
  return {path.empty() ? name : path, CAPS_NO_DEVICE};
}

// libdrm_amdgpu links libdrm, so one handle finds the functions of both.
struct DrmApi {
  SharedLibrary library = load_gpu_library("CAPS_DRM_LIBRARY", "libdrm_amdgpu.so.1");
  decltype(&drmGetDevices2) get_devices = library["drmGetDevices2"];
  int (*initialise)(int, uint32_t*, uint32_t*, void**) = library["amdgpu_device_initialize"];
  const char* (*marketing_name)(void*) = library["amdgpu_get_marketing_name"];
  int (*deinitialise)(void*) = library["amdgpu_device_deinitialize"];
};

Json describe_drm_device(const DrmApi& api, const drmDevice& device) {
  const drmPciBusInfo& bus = *device.businfo.pci;
  const uint16_t id = device.deviceinfo.pci->device_id;
  Json gpu{{"pci", pci_address(bus.domain, uint64_t{bus.bus} << 8 | uint64_t{bus.dev} << 3)},
           {"deviceId", "0x" + fmt::format("{:04x}", id)},
           {"name", nullptr},
           {"drmVersion", nullptr}};
  const bool renders = (device.available_nodes & (1 << DRM_NODE_RENDER)) != 0;
  const Fd node(renders ? open(device.nodes[DRM_NODE_RENDER], O_RDWR | O_CLOEXEC) : -1);
  uint32_t major = 0;
  uint32_t minor = 0;
  void* handle = nullptr;
  if (node && api.initialise(node.get(), &major, &minor, &handle) == 0) {
    gpu["drmVersion"] = fmt::format("{}.{}", major, minor);
    if (const char* name = api.marketing_name(handle)) {
      gpu["name"] = name;
    }
    api.deinitialise(handle);
  }
  return gpu;
}

Json drm_gpus() {
  const DrmApi api;
  std::array<drmDevicePtr, 256> devices{};
  // Without DRM_DEVICE_GET_PCI_REVISION, which would wake a sleeping GPU of any vendor.
  const int count = api.get_devices(0, devices.data(), devices.size());
  if (count < 0 && count != -ENOENT) { // that one means no /dev/dri
    throw Error(CAPS_NO_DEVICE, "drmGetDevices2 failed: {}", errno_text(-count));
  }
  Json gpus = Json::array();
  for (const drmDevice* device : devices) {
    if (device != nullptr && device->bustype == DRM_BUS_PCI &&
        device->deviceinfo.pci->vendor_id == k_amd_vendor) {
      gpus.push_back(describe_drm_device(api, *device));
    }
  }
  return gpus;
}

// From hsa.h and hsa_ext_amd.h. An agent is a struct of one 64-bit handle, passed like the number.
struct HsaApi {
  enum Attribute : int {
    name = 0,
    wave_size = 6,
    device_type = 17,
    compute_units = 0xA002,
    bdf = 0xA006,
    product_name = 0xA009,
    domain = 0xA00F
  };
  static constexpr uint32_t k_gpu = 1;
  static constexpr int k_out_of_resources = 0x1008;

  SharedLibrary library = load_gpu_library("CAPS_HSA_LIBRARY", "libhsa-runtime64.so.1");
  int (*initialise)() = library["hsa_init"];
  int (*iterate)(int (*)(uint64_t, void*), void*) = library["hsa_iterate_agents"];
  int (*get_info)(uint64_t, int, void*) = library["hsa_agent_get_info"];

  [[nodiscard]] uint32_t number(uint64_t agent, Attribute attribute) const {
    uint32_t value = 0;
    get_info(agent, attribute, &value);
    return value;
  }

  [[nodiscard]] std::string text(uint64_t agent, Attribute attribute) const {
    std::array<char, 65> value{};
    get_info(agent, attribute, value.data());
    return value.data();
  }
};

Json hsa_gpus() {
  const HsaApi api;
  Json gpus = Json::array();
  const int status = api.initialise();
  if (status == HsaApi::k_out_of_resources) { // how it says that it cannot open /dev/kfd
    return gpus;
  }
  std::vector<uint64_t> agents;
  const auto collect = [](uint64_t agent, void* list) {
    static_cast<std::vector<uint64_t>*>(list)->push_back(agent);
    return 0;
  };
  if (const int failure = status != 0 ? status : api.iterate(collect, &agents)) {
    throw Error(CAPS_NO_DEVICE, "the HSA runtime failed with status 0x{}",
                fmt::format("{:04x}", static_cast<uint64_t>(failure)));
  }
  for (const uint64_t agent : agents) {
    if (api.number(agent, HsaApi::device_type) == HsaApi::k_gpu) {
      gpus.push_back({{"effectiveTarget", api.text(agent, HsaApi::name)},
                      {"name", api.text(agent, HsaApi::product_name)},
                      {"computeUnits", api.number(agent, HsaApi::compute_units)},
                      {"waveSize", api.number(agent, HsaApi::wave_size)},
                      {"pci", pci_address(api.number(agent, HsaApi::domain),
                                          api.number(agent, HsaApi::bdf))}});
    }
  }
  return gpus;
}

} // namespace

void report_gpus(const std::string& library) {
  std::thread([] {
    wait_for(Child::k_socket, POLLRDHUP, k_never);
    _exit(0); // a hung library must not keep this process after its host has gone
  }).detach();
  Json report;
  try {
    report["gpus"] = library == "libdrm" ? drm_gpus() : hsa_gpus();
  } catch (const Error& error) {
    report = {{"unavailable", error.what()}};
  }
  _exit(Channel(Child::k_socket).send(dump_json(report), k_never) == Transfer::done ? 0 : 1);
}

} // namespace libcaps
