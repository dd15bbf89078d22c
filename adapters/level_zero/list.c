#include "list.h"

#include <stdlib.h>

enum { DRAIN_ATTEMPTS = 3 };

ze_command_queue_desc_t list_queue_desc(uint32_t ordinal, uint32_t engine,
                                        tac_priority_t priority) {
  ze_command_queue_desc_t desc = {
      .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
      .ordinal = ordinal,
      .index = engine,
      .flags = engine ? ZE_COMMAND_QUEUE_FLAG_EXPLICIT_ONLY : 0,  // Any other index requires it.
      .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  if (priority == TAC_PRIORITY_LOW) desc.priority = ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW;
  if (priority == TAC_PRIORITY_HIGH) desc.priority = ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH;
  return desc;
}

tac_status_t list_open_immediate(tac_adapter_device_t *device, ze_command_queue_desc_t desc,
                                 list_t *out_list) {
  *out_list = (list_t){.device = device};
  TRY(CALL(zeCommandListCreateImmediate, device->platform->context, device->handle, &desc,
           &out_list->handle));
  // This check of the validation layer takes a new immediate list for closed, until it is reset.
  if (getenv("ZE_ENABLE_HANDLE_LIFETIME")) driver.zeCommandListReset(out_list->handle);
  return TAC_OK;
}

static tac_status_t append_barrier(list_t *list, sync_t sync) {
  TRY(CALL(zeCommandListAppendBarrier, list->handle, sync.signal ? sync.signal->handle : NULL,
           sync.wait_count, sync.waits));
  if (sync.signal || sync.wait_count > 0) list_appended(list, sync, TAC_OK);
  list->unfenced = false;
  return TAC_OK;
}

tac_status_t list_fence(list_t *list) {
  return list->unfenced ? append_barrier(list, NO_SYNC) : TAC_OK;
}

tac_status_t list_barrier(list_t *list, sync_t sync) {
  if (!sync.signal && sync.wait_count == 0) return list_fence(list);
  // A native barrier with a wait list waits for those events alone.
  if (sync.wait_count > 0) TRY(list_fence(list));
  return append_barrier(list, sync);
}

tac_status_t list_stamp(list_t *list, sync_t sync) {
  static const char zero = 0;  // Intel's driver allocates nothing for a pattern of one byte.
  TRY(list_fence(list));
  return LIST_APPEND(list, sync, zeCommandListAppendMemoryFill, slot_scratch(sync.signal), &zero,
                     sizeof zero, SLOT_SCRATCH_BYTES);
}

static tac_status_t try_to_drain(list_t *list, slot_t *drained) {
  if (!drained->handle) TRY(slot_acquire(list->device, false, drained));
  if (!drained->armed) TRY(append_barrier(list, (sync_t){.signal = drained}));
  return CALL(zeEventHostSynchronize, drained->handle, UINT64_MAX);
}

// What the caller frees next may be in use until this succeeds, so one failure does not stop it.
tac_status_t list_drain(list_t *list) {
  slot_t drained = {0};
  tac_status_t status = TAC_OK;
  for (int i = 0; i < DRAIN_ATTEMPTS; i++) {
    status = try_to_drain(list, &drained);
    if (status == TAC_OK || status == TAC_ERROR_DEVICE_LOST) break;
  }
  slot_release(&drained);
  return status;
}

tac_status_t list_finish(list_t *list, tac_status_t status) {
  const tac_status_t drained = list_drain(list);
  driver.zeCommandListDestroy(list->handle);
  return drained == TAC_OK ? status : drained;
}
