#include "output.hpp"
#include "printers.hpp"
#include "shown.hpp"

namespace capsctl {
namespace {

const char* kind_of(const api::Device& device) {
  if (device.partitions > 1) {
    return "partition";
  }
  if (!device.integrated) {
    return "-";
  }
  return *device.integrated ? "integrated" : "discrete";
}

void print_device_table(const std::vector<api::Device>& devices) {
  Table table({">NODE", "TARGET", "RUNS AS", ">CUS", ">XCCS", ">WAVE", ">LDS", ">VRAM", ">MHZ",
               "PCI", ">CARD", "KIND", "NAME"});
  for (const api::Device& device : devices) {
    const std::string by = device.overridden_by ? " by " + shown(device.overridden_by) : "";
    table.add_row({shown(device.node), shown(device.target), shown(device.target_id) + by,
                   shown(device.compute_units), shown(device.xccs), shown(device.wave_size),
                   shown_bytes(device.lds_bytes), shown_bytes(device.vram_bytes),
                   shown(device.clock_mhz), shown(device.pci), shown(device.card), kind_of(device),
                   shown(device.name)},
                  !by.empty());
  }
  table.print();
}

void print_runtime(const api::RuntimeReport& runtime) {
  if (runtime.unavailable) {
    print_line("The HSA runtime was not asked: {}", *runtime.unavailable);
  } else if (runtime.disagreements.empty()) {
    print_line("The HSA runtime agrees, with {} GPUs.", items_of(runtime.gpus).size());
  }
  for (const api::RuntimeDisagreement& each : runtime.disagreements) {
    print_line("The HSA runtime disagrees on {}{}: {}, not {}", each.fact,
               each.node ? " of node " + shown(each.node) : "", shown(each.runtime),
               shown(each.topology));
  }
}

} // namespace

void print_devices(const api::DevicesResult& result, const api::DevicesRequest& request) {
  if (result.text) {
    print(*result.text);
    if (result.reason) {
      tell("no GPU: " + shown(result.reason));
    }
    return;
  }
  if (const auto& driver = result.driver) {
    print_line("Driver amdgpu: version {}, DRM {}, kernel {}", shown(driver->version),
               shown(driver->drm_version), shown(driver->kernel));
  }
  if (result.devices.empty()) {
    print_line("No GPU: {}", shown(result.reason));
  } else {
    print_device_table(result.devices);
  }
  if (!result.selected_by.empty()) {
    print_line("Chosen by {}", shown(result.selected_by));
  }
  if (!result.hidden.empty()) {
    print_line("{} hidden:", result.hidden.size());
  }
  for (const api::HiddenDevice& gpu : result.hidden) {
    print_line("  node {} ({}): {}", gpu.node, shown(gpu.target), gpu.reason);
  }
  for (const api::DrmGpu& gpu : result.other_gpus) {
    print_line("Not in KFD: {} {} {}", gpu.pci, gpu.device_id, shown(gpu.name));
  }
  if (result.runtime) {
    print_runtime(*result.runtime);
  }
  if (request.record) {
    tell("wrote " + shown(request.record));
  }
}

bool says_no(const api::DevicesResult& result) {
  return result.runtime && !result.runtime->disagreements.empty();
}

} // namespace capsctl
