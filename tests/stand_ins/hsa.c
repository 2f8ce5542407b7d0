/* The HSA runtime on a host with a CPU and the GPU of the tests' sysroot. With CRASHES, it does. */
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <stdio.h>
#include <stdlib.h>

hsa_status_t hsa_init(void) {
#ifdef CRASHES
  abort();
#endif
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*callback)(hsa_agent_t agent, void* data),
                                void* data) {
  callback((hsa_agent_t){HSA_DEVICE_TYPE_CPU}, data);
  return callback((hsa_agent_t){HSA_DEVICE_TYPE_GPU}, data);
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void* value) {
  uint32_t* number = value;
  switch ((int)attribute) {
  case HSA_AGENT_INFO_NAME:
    (void)snprintf(value, 64, "%s", getenv("HSA_OVERRIDE_GFX_VERSION") ? "gfx1102" : "gfx1100");
    break;
  case HSA_AMD_AGENT_INFO_PRODUCT_NAME:
    (void)snprintf(value, 64, "Radeon");
    break;
  case HSA_AGENT_INFO_DEVICE:
    *number = (uint32_t)agent.handle;
    break;
  case HSA_AGENT_INFO_WAVEFRONT_SIZE:
    *number = 32;
    break;
  case HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT:
    *number = 96;
    break;
  case HSA_AMD_AGENT_INFO_BDFID:
    *number = 1 << 8;
    break;
  case HSA_AMD_AGENT_INFO_DOMAIN:
    *number = 0;
    break;
  default:
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  }
  return HSA_STATUS_SUCCESS;
}
