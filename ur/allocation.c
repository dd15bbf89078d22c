#include "allocation.h"

#include <sys/param.h>

#include "context.h"
#include "device.h"
#include "platform.h"
#include "report.h"

ur_result_t allocation_create(ur_device_handle_t device, tac_memory_kind_t kind, size_t bytes,
                              size_t alignment, void **out_pointer) {
  device_offer_to_thread(device);
  return from_tactus(tac_memory_allocate(device->tactus, kind, bytes,
                                         MAX(alignment, ALLOCATION_ALIGNMENT), out_pointer));
}

ur_result_t allocation_free(void *pointer) {
  tac_status_t status = tac_memory_free_later(pointer);
  // The child of a fork runs its parent's destructors at exit, and has nothing to give back.
  if (status == TAC_ERROR_FORKED) return UR_RESULT_SUCCESS;
  return from_tactus_or(status, TAC_ERROR_INVALID_ARGUMENT, UR_RESULT_ERROR_INVALID_MEM_OBJECT);
}

allocation_t allocation_find(ur_context_handle_t context, const void *pointer) {
  tac_memory_info_t info = {.struct_size = sizeof info};
  tac_device_get_memory_info(context_any_device(context)->tactus, pointer, &info);
  for (uint32_t i = 0; info.device && i < context->platform->device_count; i++) {
    ur_device_handle_t device = context->platform->devices[i];
    if (device->tactus == info.device) {
      return (allocation_t){info.kind, device, info.base, info.bytes};
    }
  }
  return (allocation_t){.kind = TAC_MEMORY_UNKNOWN};
}

ur_result_t allocation_check_range(const void *pointer, size_t bytes) {
  tac_memory_info_t info = {.struct_size = sizeof info};
  if (tac_memory_get_info(pointer, &info) != TAC_OK || !info.base) return UR_RESULT_SUCCESS;
  size_t offset = (size_t)((const char *)pointer - (const char *)info.base);
  if (bytes <= info.bytes - offset) return UR_RESULT_SUCCESS;
  return FAIL(INVALID_SIZE, "%zu bytes at offset %zu do not fit an allocation of %zu", bytes,
              offset, info.bytes);
}
