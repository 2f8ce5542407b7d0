#include "gpu_libraries.hpp"

#include "devices/topology.hpp"
#include "engine/job.hpp"
#include "model/json.hpp"
#include "support/process.hpp"
#include "support/shared_library.hpp"

#include <amdgpu.h>
#include <fcntl.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <nlohmann/json.hpp>
#include <poll.h>
#include <thread>
#include <unistd.h>
#include <xf86drm.h>

namespace libcaps {
namespace {

constexpr uint16_t k_amd_vendor = 0x1002;

// Loads the library that the variable names, else ROCm's, else the system's.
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
  CAPS_IMPORT(drmGetDevices2);
  CAPS_IMPORT(amdgpu_device_initialize);
  CAPS_IMPORT(amdgpu_get_marketing_name);
  CAPS_IMPORT(amdgpu_device_deinitialize);
};

api::DrmGpu describe_drm_device(const DrmApi& drm, const drmDevice& device) {
  const drmPciBusInfo& bus = *device.businfo.pci;
  api::DrmGpu gpu{.pci = pci_address(bus.domain, uint64_t{bus.bus} << 8 | uint64_t{bus.dev} << 3),
                  .device_id = fmt::format("0x{:04x}", device.deviceinfo.pci->device_id)};
  const bool renders = (device.available_nodes & (1 << DRM_NODE_RENDER)) != 0;
  const Fd node(renders ? open(device.nodes[DRM_NODE_RENDER], O_RDWR | O_CLOEXEC) : -1);
  uint32_t major = 0;
  uint32_t minor = 0;
  amdgpu_device_handle handle = nullptr;
  if (node && drm.amdgpu_device_initialize(node.get(), &major, &minor, &handle) == 0) {
    gpu.drm_version = fmt::format("{}.{}", major, minor);
    if (const char* name = drm.amdgpu_get_marketing_name(handle)) {
      gpu.name = name;
    }
    drm.amdgpu_device_deinitialize(handle);
  }
  return gpu;
}

std::vector<api::DrmGpu> drm_gpus() {
  const DrmApi drm;
  std::array<drmDevicePtr, 256> devices{};
  // The flag DRM_DEVICE_GET_PCI_REVISION is left out, since it wakes a sleeping GPU of any vendor.
  const int count = drm.drmGetDevices2(0, devices.data(), devices.size());
  if (count < 0 && count != -ENOENT) { // ENOENT only means that there is no /dev/dri
    throw Error(CAPS_NO_DEVICE, "drmGetDevices2 failed: {}", errno_text(-count));
  }
  std::vector<api::DrmGpu> gpus;
  for (const drmDevice* device : devices) {
    if (device != nullptr && device->bustype == DRM_BUS_PCI &&
        device->deviceinfo.pci->vendor_id == k_amd_vendor) {
      gpus.push_back(describe_drm_device(drm, *device));
    }
  }
  return gpus;
}

void check_hsa(hsa_status_t status) {
  if (status != HSA_STATUS_SUCCESS) {
    throw Error(CAPS_NO_DEVICE, "the HSA runtime failed with status 0x{:04x}",
                static_cast<unsigned>(status));
  }
}

struct HsaApi {
  SharedLibrary library = load_gpu_library("CAPS_HSA_LIBRARY", "libhsa-runtime64.so.1");
  CAPS_IMPORT(hsa_init);
  CAPS_IMPORT(hsa_iterate_agents);
  CAPS_IMPORT(hsa_agent_get_info);

  // The attribute is an hsa_agent_info_t, or an hsa_amd_agent_info_t, which extends that.
  template <typename T> [[nodiscard]] T info(hsa_agent_t agent, int attribute) const {
    T value{};
    hsa_agent_get_info(agent, static_cast<hsa_agent_info_t>(attribute), &value);
    return value;
  }

  [[nodiscard]] uint32_t number(hsa_agent_t agent, int attribute) const {
    return info<uint32_t>(agent, attribute);
  }

  [[nodiscard]] std::string text(hsa_agent_t agent, int attribute) const {
    return info<std::array<char, 65>>(agent, attribute).data(); // a name has up to 64 bytes
  }
};

std::vector<api::RuntimeGpu> hsa_gpus() {
  const HsaApi hsa;
  const hsa_status_t status = hsa.hsa_init();
  if (status == HSA_STATUS_ERROR_OUT_OF_RESOURCES) { // this means that it cannot open /dev/kfd
    return {};
  }
  check_hsa(status);
  std::vector<hsa_agent_t> agents;
  const auto collect = [](hsa_agent_t agent, void* list) {
    static_cast<std::vector<hsa_agent_t>*>(list)->push_back(agent);
    return HSA_STATUS_SUCCESS;
  };
  check_hsa(hsa.hsa_iterate_agents(collect, &agents));
  std::vector<api::RuntimeGpu> gpus;
  for (const hsa_agent_t agent : agents) {
    if (hsa.number(agent, HSA_AGENT_INFO_DEVICE) == HSA_DEVICE_TYPE_GPU) {
      gpus.push_back({.effective_target = hsa.text(agent, HSA_AGENT_INFO_NAME),
                      .name = hsa.text(agent, HSA_AMD_AGENT_INFO_PRODUCT_NAME),
                      .compute_units = hsa.number(agent, HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT),
                      .wave_size = hsa.number(agent, HSA_AGENT_INFO_WAVEFRONT_SIZE),
                      .pci = pci_address(hsa.number(agent, HSA_AMD_AGENT_INFO_DOMAIN),
                                         hsa.number(agent, HSA_AMD_AGENT_INFO_BDFID))});
    }
  }
  return gpus;
}

template <typename Report> std::string gpu_report(auto list_gpus) {
  Report report;
  try {
    report.gpus = list_gpus();
  } catch (const Error& error) {
    report.unavailable = error.what();
  }
  return dump_json(to_json(std::move(report)));
}

} // namespace

void report_gpus(const std::string& library) {
  std::thread([] {
    wait_for(Child::k_socket, POLLRDHUP, k_never);
    _exit(0); // a hung library must not keep this process after its host has gone
  }).detach();
  const std::string report = library == "libdrm" ? gpu_report<api::DrmReport>(drm_gpus)
                                                 : gpu_report<api::RuntimeReport>(hsa_gpus);
  _exit(Channel(Child::k_socket).send(report, k_never) == Transfer::done ? 0 : 1);
}

} // namespace libcaps
