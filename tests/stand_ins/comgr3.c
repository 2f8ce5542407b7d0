/* comgr 3 as its sources describe it, over the real comgr 2: its assemble action is 8, not 10. */
#include <amd_comgr.h>
#include <dlfcn.h>

void amd_comgr_get_version(size_t* major, size_t* minor) {
  *major = 3;
  *minor = 0;
}

amd_comgr_status_t amd_comgr_do_action(amd_comgr_action_kind_t kind, amd_comgr_action_info_t info,
                                       amd_comgr_data_set_t input, amd_comgr_data_set_t result) {
  __typeof__(&amd_comgr_do_action) real = NULL;
  *(void**)&real = dlsym(dlopen("libamd_comgr.so.2", RTLD_LAZY), "amd_comgr_do_action");
  return (int)kind == 8 ? real(AMD_COMGR_ACTION_ASSEMBLE_SOURCE_TO_RELOCATABLE, info, input, result)
                        : AMD_COMGR_STATUS_ERROR;
}
