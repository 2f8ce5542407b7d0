/* libdrm on a host with the GPU of the tests' sysroot, an AMD GPU that KFD does not show, and one
 * of another vendor. With HANGS, its driver is stuck. */
#include <amdgpu.h>
#include <unistd.h>
#include <xf86drm.h>

static char* nodes[DRM_NODE_MAX] = {[DRM_NODE_RENDER] = "/dev/null"};
static drmPciBusInfo buses[] = {{.bus = 1}, {.bus = 0x42}, {.bus = 0x43}};
static drmPciDeviceInfo ids[] = {{.vendor_id = 0x1002, .device_id = 0x744c},
                                 {.vendor_id = 0x1002, .device_id = 0x6798},
                                 {.vendor_id = 0x8086, .device_id = 0x56a0}};
static drmDevice all[3];

int drmGetDevices2(uint32_t flags, drmDevicePtr devices[], int max_devices) {
#ifdef HANGS
  pause();
#endif
  for (int index = 0; index < 3 && index < max_devices && flags == 0; ++index) {
    all[index] = (drmDevice){.nodes = nodes,
                             .available_nodes = index == 0 ? 1 << DRM_NODE_RENDER : 0,
                             .bustype = DRM_BUS_PCI,
                             .businfo.pci = &buses[index],
                             .deviceinfo.pci = &ids[index]};
    devices[index] = &all[index];
  }
  return 3;
}

int amdgpu_device_initialize(int fd, uint32_t* major_version, uint32_t* minor_version,
                             amdgpu_device_handle* device_handle) {
  *major_version = 3;
  *minor_version = 57;
  *device_handle = (amdgpu_device_handle)all;
  return fd >= 0 ? 0 : -1;
}

const char* amdgpu_get_marketing_name(amdgpu_device_handle dev) {
  return dev == (amdgpu_device_handle)all ? "AMD Radeon RX 7900 XTX" : NULL;
}

int amdgpu_device_deinitialize(amdgpu_device_handle device_handle) {
  return device_handle != NULL ? 0 : -1;
}
